// A Level Zero driver with one device, which runs kernels through OpenCL and rejects misuse.
// The OpenCL device must reach all of the process's memory, as Intel's CPU runtime does.
// ZE_TEST_VERSION, if it is set, is the API version that it claims. ZE_TEST_DISCRETE gives it memory of its own.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_ddi.h>

#include "device.h"

#define OK ZE_RESULT_SUCCESS
#define IN_USE ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE
#define CHECK(condition) REQUIRE(condition, ZE_RESULT_ERROR_INVALID_ARGUMENT)
#define OBJECT(type, name, k, handle) \
	struct type *name = (struct type *)(handle); \
	CHECK(IS(name, k))
// ANSWER fills in *p, which the caller must have tagged.
#define ANSWER(tag, ...) \
	CHECK(p->stype == tag && !p->pNext); \
	*p = (typeof(*p)){tag, __VA_ARGS__}; \
	return OK
// COUNTED starts a function that lists n things.
#define COUNTED(n) \
	if (!*count || !p) return *count = n, OK; \
	CHECK(*count == n)

#define DRIVER ((ze_driver_handle_t)&cl_ctx)
#define DEVICE ((ze_device_handle_t)&cl_device)
#define MOST_ITEMS 1024
#define LOCAL_BYTES 65536
#define LARGEST_ALLOCATION (64 << 20) // without relaxed limits
#define COMPUTE_GROUP 1
#define TICK 8        // nanoseconds
#define TICK_BITS 36

static cl_device_id cl_device;
static cl_context cl_ctx;
static cl_command_queue cl_queue;

static ze_result_t init(ze_init_flags_t flags) {
	LOCKED;
	if (cl_queue) return OK;
	cl_platform_id platform;
	if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cl_device, NULL)) return ZE_RESULT_ERROR_UNINITIALIZED;
	cl_ctx = clCreateContext(NULL, 1, &cl_device, NULL, NULL, NULL);
	cl_queue = clCreateCommandQueueWithProperties(cl_ctx, cl_device, NULL, NULL);
	return cl_queue ? OK : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *p) {
	COUNTED(1);
	*p = DRIVER;
	return OK;
}

static ze_result_t driver_version(ze_driver_handle_t driver, ze_api_version_t *version) {
	*version = getenv("ZE_TEST_VERSION") ? strtol(getenv("ZE_TEST_VERSION"), NULL, 0) : ZE_API_VERSION_CURRENT;
	return OK;
}

static ze_result_t driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *p) {
	ANSWER(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, .driverVersion = 1);
}

static ze_result_t driver_extensions(ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *p) {
	COUNTED(2);
	p[0] = (ze_driver_extension_properties_t){ZE_GLOBAL_OFFSET_EXP_NAME, ZE_GLOBAL_OFFSET_EXP_VERSION_1_0};
	p[1] = (ze_driver_extension_properties_t){ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0};
	return OK;
}

static ze_result_t device_get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *p) {
	CHECK(driver == DRIVER);
	COUNTED(1);
	*p = DEVICE;
	return OK;
}

static ze_result_t device_properties(ze_device_handle_t device, ze_device_properties_t *p) {
	ANSWER(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, .type = ZE_DEVICE_TYPE_GPU, .vendorId = 0x8086, .name = "Test driver",
		.flags = getenv("ZE_TEST_DISCRETE") ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
		.maxMemAllocSize = LARGEST_ALLOCATION, .timerResolution = 1000000000 / TICK, .timestampValidBits = TICK_BITS,
		.numSlices = 1, .numSubslicesPerSlice = 2, .numEUsPerSubslice = 16, .numThreadsPerEU = 8);
}

static ze_result_t compute_properties(ze_device_handle_t device, ze_device_compute_properties_t *p) {
	ANSWER(ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES, .maxTotalGroupSize = MOST_ITEMS,
		.maxGroupSizeX = MOST_ITEMS, .maxGroupSizeY = MOST_ITEMS, .maxGroupSizeZ = MOST_ITEMS,
		.maxGroupCountX = UINT32_MAX, .maxGroupCountY = UINT32_MAX, .maxGroupCountZ = UINT32_MAX,
		.maxSharedLocalMemory = LOCAL_BYTES, .numSubGroupSizes = 1, .subGroupSizes = {1}); // with-driver turns vectors off
}

static ze_result_t module_properties(ze_device_handle_t device, ze_device_module_properties_t *p) {
	ANSWER(ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, .spirvVersionSupported = ZE_MAKE_VERSION(1, 2),
		.flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
		.fp16flags = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST,
		.fp32flags = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST, .maxArgumentsSize = 2048);
}

static ze_result_t memory_properties(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *p) {
	COUNTED(1);
	ANSWER(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, .totalSize = DEVICE_BYTES);
}

static ze_result_t access_properties(ze_device_handle_t device, ze_device_memory_access_properties_t *p) {
	ANSWER(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES, .hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW,
		.deviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW, .sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW);
}

static ze_result_t queue_groups(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *p) {
	COUNTED(2);
	for (int i = 0; i < 2; i++) {
		CHECK(p[i].stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
		p[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | (i == COMPUTE_GROUP ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
		p[i].maxMemoryFillPatternSize = 4, p[i].numQueues = 1;
	}
	return OK;
}

struct plain {
	enum kind kind;
	uint32_t count;
};

static ze_result_t context_create(ze_driver_handle_t driver, const ze_context_desc_t *desc, ze_context_handle_t *out) {
	CHECK(driver == DRIVER && desc->stype == ZE_STRUCTURE_TYPE_CONTEXT_DESC);
	*out = (ze_context_handle_t)NEW(plain, CONTEXT);
	return OK;
}

static ze_result_t alloc(ze_context_handle_t context, enum memory_kind kind, const void *next, size_t bytes, size_t alignment, void **out) {
	LOCKED;
	const ze_relaxed_allocation_limits_exp_desc_t *relaxed = next;
	CHECK(IS(context, CONTEXT) && alignment <= 4096);
	CHECK(!relaxed || (relaxed->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC && relaxed->flags));
	REQUIRE(bytes && (relaxed || bytes <= LARGEST_ALLOCATION), ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
	return (*out = allocate(kind, bytes)) ? OK : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

static ze_result_t alloc_device(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc, size_t bytes, size_t alignment,
	ze_device_handle_t device, void **out) {
	CHECK(desc->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC && device == DEVICE);
	return alloc(context, DEVICE_MEMORY, desc->pNext, bytes, alignment, out);
}

static ze_result_t alloc_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc, size_t bytes, size_t alignment, void **out) {
	CHECK(desc->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
	return alloc(context, HOST_MEMORY, desc->pNext, bytes, alignment, out);
}

static ze_result_t alloc_shared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc, const ze_host_mem_alloc_desc_t *host,
	size_t bytes, size_t alignment, ze_device_handle_t device, void **out) {
	CHECK(desc->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC && host->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC && device == DEVICE);
	CHECK(!getenv("ZE_TEST_DISCRETE")); // a real driver would take SIGSEGV from Go
	return alloc(context, SHARED_MEMORY, desc->pNext, bytes, alignment, out);
}

static ze_result_t make_resident(ze_context_handle_t context, ze_device_handle_t device, void *p, size_t bytes) {
	LOCKED;
	CHECK(IS(context, CONTEXT) && device == DEVICE && holding(p, bytes));
	holding(p, bytes)->resident = true;
	return OK;
}

static ze_result_t mem_free(ze_context_handle_t context, void *p) {
	LOCKED;
	CHECK(IS(context, CONTEXT) && holding(p, 1));
	for (struct queue *q = queues; q; q = q->next)
		for (struct command *c = q->first; c; c = c->next) REQUIRE(c->reaches < holding(p, 1)->made, IN_USE);
	CHECK(release(p));
	return OK;
}

static ze_result_t pool_create(ze_context_handle_t context, const ze_event_pool_desc_t *desc, uint32_t count, ze_device_handle_t *devices,
	ze_event_pool_handle_t *out) {
	CHECK(IS(context, CONTEXT) && desc->stype == ZE_STRUCTURE_TYPE_EVENT_POOL_DESC && desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
	CHECK(count == 1 && devices[0] == DEVICE);
	struct plain *pool = NEW(plain, EVENT_POOL);
	pool->count = desc->count;
	*out = (ze_event_pool_handle_t)pool;
	return OK;
}

static ze_result_t event_create(ze_event_pool_handle_t handle, const ze_event_desc_t *desc, ze_event_handle_t *out) {
	OBJECT(plain, pool, EVENT_POOL, handle);
	CHECK(desc->stype == ZE_STRUCTURE_TYPE_EVENT_DESC && desc->index < pool->count && desc->signal & ZE_EVENT_SCOPE_FLAG_HOST);
	*out = (ze_event_handle_t)NEW(event, EVENT);
	return OK;
}

#define ON_EVENT \
	LOCKED; \
	OBJECT(event, e, EVENT, event)

static ze_result_t event_reset(ze_event_handle_t event) {
	ON_EVENT;
	REQUIRE(e->users == 0, IN_USE);
	e->signalled = e->recorded = false;
	return OK;
}

static ze_result_t event_wait(ze_event_handle_t event, uint64_t timeout) {
	ON_EVENT;
	CHECK(e->recorded);
	if (timeout == UINT64_MAX) await(e);
	return lost ? ZE_RESULT_ERROR_DEVICE_LOST : e->signalled ? OK : ZE_RESULT_NOT_READY;
}

static ze_result_t event_query(ze_event_handle_t event) { return event_wait(event, 0); }

static ze_result_t list_create(ze_context_handle_t context, ze_device_handle_t device, const ze_command_queue_desc_t *desc, ze_command_list_handle_t *out) {
	LOCKED;
	CHECK(IS(context, CONTEXT) && device == DEVICE && desc->stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
	CHECK(desc->ordinal == COMPUTE_GROUP && desc->index == 0 && desc->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
	*out = (ze_command_list_handle_t)new_queue();
	return OK;
}

static ze_result_t list_destroy(ze_command_list_handle_t list) {
	LOCKED;
	OBJECT(queue, q, QUEUE, list);
	REQUIRE(!q->first, IN_USE);
	drop_queue(q);
	return OK;
}

#define EVENTS ze_event_handle_t signal, uint32_t waits, ze_event_handle_t *wait
#define APPEND(...) append(list, (struct command){__VA_ARGS__}, signal, waits, wait)

// append refuses two commands with no barrier between them, which a real device may overlap.
static ze_result_t append(ze_command_list_handle_t list, struct command c, EVENTS) {
	OBJECT(queue, q, QUEUE, list);
	if (lost) return ZE_RESULT_ERROR_DEVICE_LOST;
	CHECK(!(c.run && q->unordered) && waits <= 1);
	c.signal = (struct event *)signal, c.wait = waits ? (struct event *)wait[0] : NULL;
	CHECK(!c.signal || (IS(c.signal, EVENT) && !c.signal->recorded));
	CHECK(!c.wait || (IS(c.wait, EVENT) && c.wait->recorded));
	if (c.run || !waits) q->unordered = c.run; // a barrier with events waits for those alone
	submit(q, c);
	return OK;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, EVENTS) {
	LOCKED;
	return APPEND();
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *dst, const void *src, size_t bytes, EVENTS) {
	LOCKED;
	CHECK(holding(dst, bytes) && holding(src, bytes));
	REQUIRE(apart(dst, src, bytes), ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
	return APPEND(.run = run_copy, .dst = dst, .src = src, .bytes = bytes);
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *dst, const void *pattern, size_t width, size_t bytes, EVENTS) {
	LOCKED;
	CHECK(holding(dst, bytes) && (width == 1 || width == 2 || width == 4) && bytes % width == 0);
	struct command c = {.run = run_fill, .dst = dst, .bytes = bytes, .pattern_bytes = width};
	memcpy(c.pattern, pattern, width);
	return append(list, c, signal, waits, wait);
}

static bool run_timestamp(struct command *c) {
	*(uint64_t *)c->dst = nanoseconds() / TICK % (1ull << TICK_BITS);
	return true;
}

static ze_result_t append_timestamp(ze_command_list_handle_t list, uint64_t *dst, EVENTS) {
	LOCKED;
	CHECK(holding(dst, sizeof *dst));
	return APPEND(.run = run_timestamp, .dst = dst);
}

#include "level_zero_module.h"

#define TABLE(Name, name, ...) \
	ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t *table) { \
		*table = (ze_##name##_dditable_t){__VA_ARGS__}; \
		return OK; \
	}

TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = driver_get, .pfnGetApiVersion = driver_version, .pfnGetProperties = driver_properties,
	.pfnGetExtensionProperties = driver_extensions)
TABLE(Device, device, .pfnGet = device_get, .pfnGetProperties = device_properties, .pfnGetComputeProperties = compute_properties,
	.pfnGetModuleProperties = module_properties, .pfnGetMemoryProperties = memory_properties,
	.pfnGetMemoryAccessProperties = access_properties, .pfnGetCommandQueueGroupProperties = queue_groups)
TABLE(Context, context, .pfnCreate = context_create, .pfnMakeMemoryResident = make_resident)
TABLE(Mem, mem, .pfnAllocDevice = alloc_device, .pfnAllocHost = alloc_host, .pfnAllocShared = alloc_shared, .pfnFree = mem_free)
TABLE(CommandList, command_list, .pfnCreateImmediate = list_create, .pfnDestroy = list_destroy, .pfnAppendBarrier = append_barrier,
	.pfnAppendMemoryCopy = append_copy, .pfnAppendMemoryFill = append_fill, .pfnAppendWriteGlobalTimestamp = append_timestamp,
	.pfnAppendLaunchKernel = append_launch)
TABLE(EventPool, event_pool, .pfnCreate = pool_create)
TABLE(Event, event, .pfnCreate = event_create, .pfnHostReset = event_reset, .pfnHostSynchronize = event_wait, .pfnQueryStatus = event_query)
TABLE(Module, module, .pfnCreate = module_create, .pfnDestroy = module_destroy, .pfnGetNativeBinary = module_binary,
	.pfnGetKernelNames = module_names)
TABLE(ModuleBuildLog, module_build_log, .pfnGetString = log_string, .pfnDestroy = log_destroy)
TABLE(Kernel, kernel, .pfnCreate = kernel_create, .pfnDestroy = kernel_destroy, .pfnGetProperties = kernel_properties, .pfnGetName = kernel_name,
	.pfnSetIndirectAccess = kernel_set_indirect, .pfnSetGroupSize = kernel_set_size, .pfnSetArgumentValue = kernel_set_argument)
TABLE(KernelExp, kernel_exp, .pfnSetGlobalOffsetExp = kernel_set_offset)

// The loader asks for every table. A call through an empty one gives "unsupported".
#define EMPTY(api, Name) \
	ze_result_t empty_##api##Name(void) __asm__(#api "Get" #Name "ProcAddrTable"); \
	ze_result_t empty_##api##Name(void) { return OK; }

EMPTY(ze, DeviceExp) EMPTY(ze, CommandQueue) EMPTY(ze, Image) EMPTY(ze, ImageExp) EMPTY(ze, Fence) EMPTY(ze, EventExp) EMPTY(ze, Sampler)
EMPTY(ze, PhysicalMem) EMPTY(ze, VirtualMem) EMPTY(ze, FabricVertexExp) EMPTY(ze, FabricEdgeExp) EMPTY(zet, Device) EMPTY(zet, Context)
EMPTY(zet, CommandList) EMPTY(zet, Module) EMPTY(zet, Kernel) EMPTY(zet, MetricGroup) EMPTY(zet, MetricGroupExp) EMPTY(zet, Metric)
EMPTY(zet, MetricStreamer) EMPTY(zet, MetricQueryPool) EMPTY(zet, MetricQuery) EMPTY(zet, TracerExp) EMPTY(zet, Debug)
EMPTY(zes, Driver) EMPTY(zes, Device) EMPTY(zes, Scheduler) EMPTY(zes, PerformanceFactor) EMPTY(zes, Power) EMPTY(zes, Frequency)
EMPTY(zes, Engine) EMPTY(zes, Standby) EMPTY(zes, Firmware) EMPTY(zes, Memory) EMPTY(zes, FabricPort) EMPTY(zes, Temperature)
EMPTY(zes, Psu) EMPTY(zes, Fan) EMPTY(zes, Led) EMPTY(zes, Ras) EMPTY(zes, Diagnostics)
