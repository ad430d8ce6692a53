// The descriptor of LLVM's SYCL offload wrapper, for three images. The second is the file EMBED, if that is defined.
#include <stdint.h>

struct entry {
	uint64_t reserved;
	uint16_t version, kind;
	uint32_t flags;
	void *address;
	const char *name;
	uint64_t size, data;
	void *second_address;
};

struct image {
	uint16_t version;
	uint8_t offload_kind, image_kind;
	const char *triple, *compile_options, *link_options, *begin, *end;
	const struct entry *entries_begin, *entries_end;
	void *properties_begin, *properties_end;
};

static const struct entry entries[] = {{0, 1, 8, .name = "first"}, {0, 1, 8, .name = "second"}};
static const char fatbin[16] = "\x50\xed\x55\xba\x01\x00\x10", ptx[] = ".version 7.0 .target sm_80";

#ifdef EMBED
#define CONTENTS ".incbin \"" EMBED "\""
#else
#define CONTENTS ".byte 0x42, 0x43, 0xc0, 0xde, 0, 1" // bitcode, which no driver takes
#endif
extern const char second[], second_end[];
__asm__(".pushsection .rodata; second: " CONTENTS "; second_end: .popsection");

static const struct image images[] = {
	{3, 8, 4, "nvptx64-nvidia-cuda", "-O2 -g", "-link", fatbin, fatbin + sizeof fatbin, entries, entries + 2},
	{3, 8, 0, "spirv64-unknown-unknown", "", "", second, second_end},
	{3, 8, 5, "nvptx64-nvidia-cuda", 0, 0, ptx, ptx + sizeof ptx},
};

const struct {
	uint16_t version, count;
	const struct image *images;
	const struct entry *host_begin, *host_end;
} descriptor = {1, 3, images};
