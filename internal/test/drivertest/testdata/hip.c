// A HIP runtime with two devices, which runs kernels on the host and rejects misuse.
// HIP_TEST_VERSION, if it is set, is the version that it claims. HIP_TEST_INTEGRATED makes the first device so.
// HIP_TEST_NO_PEERS keeps them from reaching each other.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <stddef.h>

#include "device.h"

#define DEVICES 2
static const struct {
	const char *arch;
	int wavefront;
} devices[DEVICES] = {{"gfx90a:sramecc+:xnack-", 64}, {"gfx1100", 32}};

#include "hip_grid.h"
#include "hip_rtc.h"

static __thread int current = -1;

#define CHECK(condition) REQUIRE(condition, hipErrorInvalidValue)
#define CHECK_DEVICE(d) REQUIRE(0 <= (d) && (d) < DEVICES, hipErrorInvalidDevice)
#define ON_DEVICE \
	LOCKED; \
	CHECK_DEVICE(current)
#define ON_STREAM(handle) \
	ON_DEVICE; \
	struct queue *q = (struct queue *)(handle); \
	REQUIRE(IS(q, QUEUE) && q->device == current, hipErrorInvalidHandle); \
	if (lost) return hipErrorLaunchFailure
#define EVENT_OF(name, handle) \
	struct event *name = (struct event *)(handle); \
	REQUIRE(IS(name, EVENT), hipErrorInvalidHandle)

const char *hipGetErrorName(hipError_t error) { return "hipError"; }

hipError_t hipInit(unsigned flags) { return flags ? hipErrorInvalidValue : hipSuccess; }

hipError_t hipRuntimeGetVersion(int *version) {
	*version = getenv("HIP_TEST_VERSION") ? atoi(getenv("HIP_TEST_VERSION")) : HIP_VERSION;
	return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
	*count = DEVICES;
	return hipSuccess;
}

hipError_t hipSetDevice(int device) {
	CHECK_DEVICE(device);
	current = device;
	return hipSuccess;
}

hipError_t hipDeviceGetName(char *name, int room, hipDevice_t device) {
	CHECK_DEVICE(device);
	snprintf(name, room, "Test gfx000 with wavefronts of %d", devices[device].wavefront);
	return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
	CHECK_DEVICE(device);
	*bytes = DEVICE_BYTES;
	return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
	CHECK_DEVICE(device);
	memset(properties, 0, sizeof *properties);
	strcpy(properties->gcnArchName, devices[device].arch);
	return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
	CHECK_DEVICE(device);
	switch (attribute) {
	case hipDeviceAttributeWarpSize: *value = devices[device].wavefront; break;
	case hipDeviceAttributeMaxThreadsPerBlock: *value = MOST_THREADS; break;
	case hipDeviceAttributeMaxThreadsPerMultiProcessor: *value = 2048; break;
	case hipDeviceAttributeMultiprocessorCount: *value = 2; break;
	case hipDeviceAttributeMaxSharedMemoryPerBlock: *value = SHARED_BYTES; break;
	case hipDeviceAttributeIntegrated: *value = device == 0 && getenv("HIP_TEST_INTEGRATED"); break;
	case hipDeviceAttributeManagedMemory: *value = 1; break;
	default: CHECK(!"a known attribute");
	}
	return hipSuccess;
}

static hipError_t alloc(void **out, enum memory_kind kind, size_t bytes) {
	ON_DEVICE;
	CHECK(out && bytes);
	if (!(*out = allocate(kind, bytes))) return hipErrorOutOfMemory;
	holding(*out, bytes)->device = current;
	return hipSuccess;
}

hipError_t hipMalloc(void **out, size_t bytes) { return alloc(out, DEVICE_MEMORY, bytes); }

hipError_t hipMallocManaged(void **out, size_t bytes, unsigned flags) {
	CHECK(flags == hipMemAttachGlobal);
	return alloc(out, SHARED_MEMORY, bytes);
}

hipError_t hipHostMalloc(void **out, size_t bytes, unsigned flags) {
	CHECK(flags & hipHostMallocMapped);
	return alloc(out, HOST_MEMORY, bytes);
}

hipError_t hipHostGetDevicePointer(void **out, void *host, unsigned flags) {
	ON_DEVICE;
	CHECK(holding(host, 1) && holding(host, 1)->kind == HOST_MEMORY && flags == 0);
	*out = host;
	return hipSuccess;
}

static hipError_t free_memory(void *p, bool host) {
	ON_DEVICE;
	CHECK(holding(p, 1) && (holding(p, 1)->kind == HOST_MEMORY) == host && release(p));
	return hipSuccess;
}

hipError_t hipFree(void *p) { return free_memory(p, false); }
hipError_t hipHostFree(void *p) { return free_memory(p, true); }

hipError_t hipStreamCreateWithFlags(hipStream_t *out, unsigned flags) {
	ON_DEVICE;
	CHECK(flags == hipStreamNonBlocking);
	struct queue *q = new_queue();
	q->device = current;
	*out = (hipStream_t)q;
	return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
	ON_STREAM(stream);
	while (q->first) pthread_cond_wait(&changed, &lock);
	drop_queue(q);
	return hipSuccess;
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
	ON_STREAM(stream);
	CHECK(kind == hipMemcpyDefault && holding(dst, bytes) && holding(src, bytes) && apart(dst, src, bytes));
	submit(q, (struct command){.run = run_copy, .dst = dst, .src = src, .bytes = bytes});
	return hipSuccess;
}

static bool has_peer[DEVICES];

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer) {
	CHECK_DEVICE(device);
	CHECK_DEVICE(peer);
	*can = device != peer && !getenv("HIP_TEST_NO_PEERS");
	return hipSuccess;
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
	ON_DEVICE;
	CHECK(peer == 1 - current && flags == 0 && !getenv("HIP_TEST_NO_PEERS"));
	if (has_peer[current]) return hipErrorPeerAccessAlreadyEnabled;
	has_peer[current] = true;
	return hipSuccess;
}

hipError_t hipMemcpyPeerAsync(void *dst, int dst_device, const void *src, int src_device, size_t bytes, hipStream_t stream) {
	ON_STREAM(stream);
	CHECK(has_peer[current] && holding(dst, bytes) && holding(src, bytes));
	CHECK(holding(dst, bytes)->device == dst_device && holding(src, bytes)->device == src_device && dst_device != src_device);
	submit(q, (struct command){.run = run_copy, .dst = dst, .src = src, .bytes = bytes});
	return hipSuccess;
}

static hipError_t fill(void *dst, unsigned value, size_t width, size_t count, hipStream_t stream) {
	ON_STREAM(stream);
	CHECK(holding(dst, width * count) && (uintptr_t)dst % width == 0);
	struct command c = {.run = run_fill, .dst = dst, .bytes = width * count, .pattern_bytes = width};
	memcpy(c.pattern, &value, width);
	submit(q, c);
	return hipSuccess;
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dst, unsigned char x, size_t count, hipStream_t s) { return fill(dst, x, 1, count, s); }
hipError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short x, size_t count, hipStream_t s) { return fill(dst, x, 2, count, s); }
hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int x, size_t count, hipStream_t s) { return fill(dst, x, 4, count, s); }

hipError_t hipEventCreateWithFlags(hipEvent_t *out, unsigned flags) {
	ON_DEVICE;
	CHECK(!(flags & ~(hipEventBlockingSync | hipEventDisableTiming)));
	struct event *e = NEW(event, EVENT);
	e->timed = !(flags & hipEventDisableTiming);
	*out = (hipEvent_t)e;
	return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
	LOCKED;
	EVENT_OF(e, event);
	e->kind = DEAD;
	return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
	ON_STREAM(stream);
	EVENT_OF(e, event);
	CHECK(!e->recorded);
	submit(q, (struct command){.signal = e});
	return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
	ON_STREAM(stream);
	EVENT_OF(e, event);
	CHECK(e->recorded && flags == 0);
	submit(q, (struct command){.wait = e});
	return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
	LOCKED;
	EVENT_OF(e, event);
	return lost ? hipErrorLaunchFailure : e->signalled ? hipSuccess : hipErrorNotReady;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
	LOCKED;
	EVENT_OF(e, event);
	CHECK(e->recorded);
	await(e);
	return lost ? hipErrorLaunchFailure : hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
	LOCKED;
	EVENT_OF(from, start);
	EVENT_OF(to, stop);
	CHECK(from->timed && to->timed && from->signalled && to->signalled);
	*milliseconds = (int64_t)(to->time - from->time) / 1e6;
	return hipSuccess;
}

// A module is also its one function.
struct module {
	enum kind kind;
	void *library;
	const struct module_info *info;
	bool meets;
	int device, users;
};

hipError_t hipModuleLoadData(hipModule_t *out, const void *data) {
	ON_DEVICE;
	const struct image *image = data;
	if (strcmp(image->magic, IMAGE_MAGIC)) return hipErrorInvalidImage;
	static int loads; // dlopen knows a library by its path
	char path[64];
	sprintf(path, "/tmp/hip-test-%d-%d.so", getpid(), loads++);
	FILE *file = fopen(path, "wxe");
	CHECK(file && fwrite(image->library, image->bytes, 1, file) && !fclose(file));
	struct module *m = NEW(module, MODULE);
	m->library = dlopen(path, RTLD_NOW);
	unlink(path);
	if (!m->library) return hipErrorInvalidImage;
	m->info = dlsym(m->library, "test_module"), m->meets = image->meets, m->device = current;
	REQUIRE(m->info->wavefront == devices[current].wavefront, hipErrorNoBinaryForGpu);
	*out = (hipModule_t)m;
	return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
	ON_DEVICE;
	struct module *m = (struct module *)module;
	CHECK(IS(m, MODULE) && m->users == 0);
	m->kind = DEAD;
	dlclose(m->library);
	return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *out, hipModule_t module, const char *name) {
	ON_DEVICE;
	CHECK(IS(module, MODULE));
	*out = (hipFunction_t)module;
	return strcmp(name, ((struct module *)module)->info->name) ? hipErrorNotFound : hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z,
	unsigned shared_bytes, hipStream_t stream, void **params, void **extra) {
	ON_STREAM(stream);
	struct module *m = (struct module *)function;
	CHECK(IS(m, MODULE) && m->device == current && !extra && shared_bytes <= SHARED_BYTES);
	CHECK(gx && gy && gz && x && y && z && x * y * z <= m->info->most_threads && x * y * z <= MOST_THREADS);
	CHECK(((uint64_t)gx * x | (uint64_t)gy * y | (uint64_t)gz * z) <= UINT32_MAX);
	struct launch *l = calloc(1, sizeof *l + m->info->params * sizeof l->args[0]);
	*l = (struct launch){m->info, m->meets, {gx, gy, gz}, {x, y, z}, shared_bytes};
	for (int i = 0; i < m->info->params; i++) memcpy(&l->args[i], params[i], m->info->param_bytes[i]);
	submit(q, (struct command){.run = run_launch, .data = l, .users = &m->users});
	return hipSuccess;
}
