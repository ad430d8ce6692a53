// A descriptor as DPC++ lays it out, with images of version 2 and the older entries, of files in the working folder.
#include <stdint.h>

struct entry {
	void *address;
	const char *name;
	uint64_t size;
	int32_t flags, reserved;
};

struct property {
	const char *name;
	const void *value;
	uint32_t type;
	uint64_t size;
};

struct set {
	const char *name;
	const struct property *begin, *end;
};

struct image {
	uint16_t version;
	uint8_t offload_kind, format;
	const char *target, *compile_options, *link_options, *manifest_begin, *manifest_end, *begin, *end;
	const struct entry *entries_begin, *entries_end;
	const struct set *sets_begin, *sets_end;
};

#define ALL(array) array, array + sizeof array / sizeof *array
#define FILE(name, path) \
	extern const char name[], name##_end[]; \
	__asm__(".pushsection .rodata; " #name ": .incbin \"" path "\"; " #name "_end: .popsection")
#define WORDS(key, bits, ...) {key, (const uint32_t[]){bits, 0, __VA_ARGS__}, 2, sizeof(uint32_t[]){bits, 0, __VA_ARGS__}}

FILE(kernels, "kernels.spv");
FILE(other, "other.spv");
FILE(gen, "gen");

static const struct entry lost[] = {{0, "lost"}}, saxpy[] = {{0, "saxpy"}};
static const struct property removed[] = {WORDS("saxpy", 5, 2)}, scratch[] = {{"reverse", 0, 1, 2}},
	limits[] = {WORDS("saxpy@max_linear_work_group_size", 64, 8, 0), WORDS("place@reqd_work_group_size", 64, 3, 2)},
	needs[] = {WORDS("aspects", 64, 1, 2)};
static const struct set conventions[] = {
	{"SYCL/kernel param opt", ALL(removed)}, {"SYCL/implicit local arg", ALL(scratch)}, {"SYCL/program metadata", ALL(limits)}};
static const struct set requirements[] = {{"SYCL/device requirements", ALL(needs)}};

static const struct image images[] = {
	{2, 4, 2, "spir64", "", "", 0, 0, kernels, kernels + 30, ALL(lost)},
	{2, 4, 2, "spir64", "", "", 0, 0, other, other_end, 0, 0, ALL(requirements)},
	{2, 4, 1, "spir64_gen", "", "", 0, 0, gen, gen_end, ALL(saxpy)}, // for a GPU that is not there
	{2, 4, 2, "spir64", "-ftarget-register-alloc-mode=pvc:auto", "", 0, 0, kernels, kernels_end, 0, 0, ALL(conventions)},
};

static const struct {
	uint16_t version, count;
	const struct image *images;
	void *host_begin, *host_end;
} descriptor = {1, sizeof images / sizeof *images, images};

void __sycl_register_lib(const void *);

__attribute__((constructor)) static void enter(void) { __sycl_register_lib(&descriptor); }
