// Runs a grid of a kernel that was compiled for the host, each item on a stack of its own if it needs one.
#include "hip_launch.h"
#include <ucontext.h>

#define MOST_THREADS 1024
#define STACK_BYTES (4 << 20)

struct launch {
	const struct module_info *kernel;
	bool meets;
	struct dim grid, size;
	unsigned shared_bytes;
	unsigned long long args[];
};

static struct fiber {
	ucontext_t context;
	struct dim thread;
	enum scope waits; // 0 while it can run
	bool done;
	int line;
	unsigned value;
} fibers[MOST_THREADS], *running;

static const struct launch *current_launch;
static struct item current_item;
static ucontext_t scheduler;
static unsigned lanes[64];

static const unsigned *meet(enum scope scope, int line, unsigned value) {
	struct fiber *f = running;
	f->waits = scope, f->line = line, f->value = value;
	swapcontext(&f->context, &scheduler);
	return lanes;
}

static void run_fiber(void) {
	current_launch->kernel->run(&current_item, current_launch->args);
	running->done = true;
}

// run_wavefront runs its lanes until each has ended or waits for the block. As on
// the hardware, lanes that are elsewhere take no part in a wavefront's operation.
static void run_wavefront(struct fiber *first, int count) {
	for (;;) {
		int line = 0;
		for (running = first + count - 1; running >= first; running--) {
			current_item.thread = running->thread;
			if (!running->done && !running->waits) swapcontext(&scheduler, &running->context);
			if (running->waits == WAVEFRONT && (!line || running->line < line)) line = running->line;
		}
		if (!line) return;
		memset(lanes, 0, sizeof lanes);
		for (int lane = 0; lane < count; lane++)
			if (first[lane].waits == WAVEFRONT && first[lane].line == line) lanes[lane] = first[lane].value, first[lane].waits = 0;
	}
}

static struct dim place(unsigned long long i, struct dim in) { return (struct dim){i % in.x, i / in.x % in.y, i / in.x / in.y}; }

static bool run_block_in_fibers(int threads) {
	static char *stacks;
	if (!stacks) stacks = mmap(NULL, (size_t)MOST_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	for (struct fiber *f = fibers; f < fibers + threads; f++) {
		f->thread = place(f - fibers, current_launch->size), f->waits = 0, f->done = false;
		getcontext(&f->context);
		f->context.uc_stack = (stack_t){.ss_sp = stacks + (f - fibers) * STACK_BYTES, .ss_size = STACK_BYTES};
		f->context.uc_link = &scheduler;
		makecontext(&f->context, run_fiber, 0);
	}
	int width = current_launch->kernel->wavefront;
	while (!fibers[0].done) {
		for (int first = 0; first < threads; first += width) run_wavefront(fibers + first, threads - first < width ? threads - first : width);
		for (struct fiber *f = fibers; f < fibers + threads; f++) {
			bool all_reach_one_barrier = f->done == fibers[0].done && (f->done || f->line == fibers[0].line);
			REQUIRE(all_reach_one_barrier, false);
			f->waits = 0;
		}
	}
	return true;
}

static bool run_launch(struct command *c) {
	const struct launch *l = current_launch = c->data;
	int threads = l->size.x * l->size.y * l->size.z;
	unsigned char *beyond = l->kernel->shared + l->shared_bytes;
	memset(l->kernel->shared, 0xcd, SHARED_BYTES);
	current_item.meet = meet;
	for (unsigned long long block = (unsigned long long)l->grid.x * l->grid.y * l->grid.z; block-- > 0;) {
		current_item.block = place(block, l->grid);
		if (l->meets && !run_block_in_fibers(threads)) return false;
		for (int thread = 0; !l->meets && thread < threads; thread++) {
			current_item.thread = place(thread, l->size);
			l->kernel->run(&current_item, l->args);
		}
	}
	while (beyond < l->kernel->shared + SHARED_BYTES) REQUIRE(*beyond++ == 0xcd, false);
	return true;
}
