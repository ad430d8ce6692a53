// hiprtc for the test driver. A code object is a shared library for the host,
// built with checks for undefined behaviour, after a word that gives its size.
#include <hip/hiprtc.h>
#include <spawn.h>
#include <sys/wait.h>

struct image {
	char magic[8];
	size_t bytes; // of the library
	bool meets;   // its items wait for one another
	char library[];
};

#define IMAGE_MAGIC "HOSTHIP"

struct program {
	enum kind kind;
	char *source, *log;
	struct image *image;
};

static int memory_file(const void *data, size_t bytes) {
	int fd = memfd_create("hip", MFD_CLOEXEC);
	if (write(fd, data, bytes) != (ssize_t)bytes) abort();
	lseek(fd, 0, SEEK_SET);
	return fd;
}

// contents reads a file to its end, after room for a header, and closes it.
static char *contents(int fd, size_t header, size_t *bytes) {
	*bytes = lseek(fd, 0, SEEK_END);
	char *data = calloc(1, header + *bytes + 1);
	if (pread(fd, data + header, *bytes, 0) != (ssize_t)*bytes) abort();
	close(fd);
	return data;
}

static bool compile(struct program *p, int wavefront) {
	char name[256] = "", *source, *define, path[] = "/tmp/hip-test-XXXXXX", *bounds = strstr(p->source, "__launch_bounds__(");
	int threads = 0, status = -1;
	if (bounds) sscanf(bounds, "__launch_bounds__(%d) void %255[^(]", &threads, name);
	if (asprintf(&source, "%s\nEXPORT(%s, %d)\n", p->source, name, threads) < 0 || asprintf(&define, "-DwarpSize=%d", wavefront) < 0) abort();
	int in = memory_file(source, strlen(source)), log = memory_file("", 0);
	close(mkostemp(path, O_CLOEXEC));
	char *args[] = {"g++", "-std=c++17", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-nostdlib", "-fno-gnu-unique", "-Wl,-Bsymbolic", "-ffp-contract=off",
		"-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error",
		define, "-include", getenv("HIP_TEST_HEADER"), "-xc++", "-", "-lm", "-lgcc", "-o", path, NULL};
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, in, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
	pid_t child;
	if (posix_spawnp(&child, args[0], &files, NULL, args, environ) == 0) waitpid(child, &status, 0);
	posix_spawn_file_actions_destroy(&files);
	close(in), free(source), free(define);
	size_t bytes;
	p->log = contents(log, 0, &bytes);
	if (status == 0) {
		p->image = (struct image *)contents(open(path, O_RDONLY | O_CLOEXEC), offsetof(struct image, library), &bytes);
		strcpy(p->image->magic, IMAGE_MAGIC);
		p->image->bytes = bytes;
		p->image->meets = strstr(p->source, "__syncthreads") || strstr(p->source, "warpSize") || strstr(p->source, "wave_barrier");
	}
	unlink(path);
	return status == 0;
}

#define PROGRAM_OF(handle) \
	struct program *p = (struct program *)(handle); \
	REQUIRE(IS(p, PROGRAM), HIPRTC_ERROR_INVALID_PROGRAM)

const char *hiprtcGetErrorString(hiprtcResult result) { return result == HIPRTC_ERROR_COMPILATION ? "HIPRTC_ERROR_COMPILATION" : "another error"; }

hiprtcResult hiprtcCreateProgram(hiprtcProgram *out, const char *source, const char *name, int headers, const char **texts, const char **names) {
	REQUIRE(out && source && headers == 0, HIPRTC_ERROR_INVALID_INPUT);
	struct program *p = NEW(program, PROGRAM);
	p->source = strdup(source);
	*out = (hiprtcProgram)p;
	return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram handle, int count, const char **options) {
	PROGRAM_OF(handle);
	int wavefront = 0;
	for (int i = 0; i < count; i++)
		for (int d = 0; d < DEVICES; d++)
			if (!strncmp(options[i], "--gpu-architecture=", 19) && !strcmp(options[i] + 19, devices[d].arch)) wavefront = devices[d].wavefront;
	REQUIRE(wavefront, HIPRTC_ERROR_INVALID_OPTION);
	return compile(p, wavefront) ? HIPRTC_SUCCESS : HIPRTC_ERROR_COMPILATION;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram handle, size_t *bytes) {
	PROGRAM_OF(handle);
	*bytes = strlen(p->log);
	return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram handle, char *log) {
	PROGRAM_OF(handle);
	strcpy(log, p->log);
	return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram handle, size_t *bytes) {
	PROGRAM_OF(handle);
	REQUIRE(p->image, HIPRTC_ERROR_INVALID_PROGRAM);
	*bytes = offsetof(struct image, library) + p->image->bytes;
	return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram handle, char *code) {
	size_t bytes;
	hiprtcResult result = hiprtcGetCodeSize(handle, &bytes);
	if (result == HIPRTC_SUCCESS) memcpy(code, ((struct program *)handle)->image, bytes);
	return result;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *handle) {
	PROGRAM_OF(*handle);
	free(p->source), free(p->log), free(p->image);
	p->kind = DEAD;
	return HIPRTC_SUCCESS;
}
