// What the HIP test driver gives a kernel that it has compiled for the host.
struct dim {
	unsigned x, y, z;
};

enum scope { WAVEFRONT = 1, BLOCK };

struct item {
	struct dim thread, block;
	// meet waits for the other items of the scope, at the same line. It returns
	// what each lane of the wavefront gave, or 0 for a lane that is not there.
	const unsigned *(*meet)(enum scope scope, int line, unsigned value);
};

// A compiled module exports one of these as test_module.
struct module_info {
	const char *name;
	int params, wavefront, most_threads;
	const unsigned char *param_bytes;
	void (*run)(struct item *, const unsigned long long *args);
	unsigned char *shared;
};

#define SHARED_BYTES 65536
