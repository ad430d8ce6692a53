// What the test drivers share: memory that the host cannot touch, and a thread
// that runs the queues' commands later, in as awkward an order as they allow.
// Every function here is called with the lock held.
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define DEVICE_BYTES (8ull << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }

// LOCKED holds the lock until the function returns.
#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&lock)

// REQUIRE rejects misuse, loudly, since a plugin may drop the status.
#define REQUIRE(condition, status) \
	do { \
		if (!(condition)) { \
			fprintf(stderr, "test driver: misuse: %s: not (%s)\n", __func__, #condition); \
			return status; \
		} \
	} while (0)

// Every handle starts with its kind. Objects are never freed, so that a stale handle is recognised.
enum kind { DEAD, QUEUE = 0x51c0, EVENT, EVENT_POOL, MODULE, KERNEL, CONTEXT, PROGRAM };

#define NEW(type, k) ({ struct type *object = calloc(1, sizeof *object); object->kind = k; object; })
#define IS(handle, k) ((handle) && *(enum kind *)(handle) == (k))

enum memory_kind { DEVICE_MEMORY, HOST_MEMORY, SHARED_MEMORY };

static struct allocation {
	struct allocation *next;
	char *start;
	size_t bytes;
	enum memory_kind kind;
	bool resident;
	int device;
	uint64_t made; // by the clock of ticks
} *allocations;

static uint64_t ticks;
static size_t device_bytes_used;
static bool device_memory_open;

static void protect(struct allocation *a) {
	if (a->kind == DEVICE_MEMORY) mprotect(a->start, a->bytes, device_memory_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

// Device memory can be touched only while commands run.
static void open_device_memory(bool open) {
	if (open == device_memory_open) return;
	device_memory_open = open;
	for (struct allocation *a = allocations; a; a = a->next) protect(a);
}

static void *allocate(enum memory_kind kind, size_t bytes) {
	if (bytes > DEVICE_BYTES - device_bytes_used) return NULL;
	char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (start == MAP_FAILED) return NULL;
	memset(start, 0xcd, bytes < 1 << 16 ? bytes : 1 << 16);
	struct allocation *a = malloc(sizeof *a);
	*a = (struct allocation){allocations, start, bytes, kind, .made = ++ticks};
	allocations = a;
	device_bytes_used += bytes;
	protect(a);
	return start;
}

// holding returns the allocation that holds the whole range, or NULL.
static struct allocation *holding(const void *p, size_t bytes) {
	for (struct allocation *a = allocations; a; a = a->next)
		if ((char *)p >= a->start && (char *)p + bytes <= a->start + a->bytes) return a;
	return NULL;
}

static bool release(void *start) {
	for (struct allocation **link = &allocations, *a; (a = *link); link = &a->next)
		if (a->start == start) {
			*link = a->next;
			device_bytes_used -= a->bytes;
			munmap(a->start, a->bytes);
			free(a);
			return true;
		}
	return false;
}

static bool apart(const void *p, const void *q, size_t bytes) { return (char *)p + bytes <= (char *)q || (char *)q + bytes <= (char *)p; }

static uint64_t nanoseconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ull + t.tv_nsec;
}

struct event {
	enum kind kind;
	bool signalled, recorded, timed;
	int users; // commands that signal it or wait for it
	uint64_t time;
};

struct command {
	struct command *next;
	struct event *wait, *signal;
	bool (*run)(struct command *); // without the lock; false loses the device
	void *dst, *data;
	const void *src;
	size_t bytes, pattern_bytes;
	char pattern[8];
	int *users; // counts the commands that need some other object
	uint64_t reaches; // Level Zero: a kernel may use any allocation that was made by this tick
};

static struct queue {
	enum kind kind;
	struct queue *next;
	struct command *first, *last;
	int device;
	bool unordered; // Level Zero: no barrier follows the last command
} *queues;

static bool lost;

static bool run_copy(struct command *c) { return memcpy(c->dst, c->src, c->bytes); }

static bool run_fill(struct command *c) {
	for (size_t i = 0; i < c->bytes; i++) ((char *)c->dst)[i] = c->pattern[i % c->pattern_bytes];
	return true;
}

static void *work(void *unused) {
	LOCKED;
	for (;;) {
		struct queue *q = queues; // the newest first
		while (q && !(q->first && (!q->first->wait || q->first->wait->signalled))) q = q->next;
		if (!q) {
			open_device_memory(false);
			pthread_cond_wait(&changed, &lock);
			continue;
		}
		struct command *c = q->first;
		if (c->run && !lost) {
			open_device_memory(true);
			pthread_mutex_unlock(&lock);
			bool ok = c->run(c);
			pthread_mutex_lock(&lock);
			lost = !ok;
		}
		if (c->users) --*c->users;
		if (c->wait) c->wait->users--;
		if (c->signal) c->signal->users--, c->signal->signalled = true, c->signal->time = nanoseconds();
		q->first = c->next;
		free(c->data);
		free(c);
		pthread_cond_broadcast(&changed);
	}
	return NULL;
}

static struct queue *new_queue(void) {
	static pthread_t worker;
	if (!worker) pthread_create(&worker, NULL, work, NULL);
	struct queue *q = NEW(queue, QUEUE);
	q->next = queues;
	return queues = q;
}

static void drop_queue(struct queue *q) {
	struct queue **link = &queues;
	while (*link != q) link = &(*link)->next;
	*link = q->next;
	q->kind = DEAD;
}

static void submit(struct queue *q, struct command command) {
	struct command *c = memcpy(malloc(sizeof *c), &command, sizeof *c);
	if (c->users) ++*c->users;
	if (c->wait) c->wait->users++;
	if (c->signal) c->signal->users++, c->signal->recorded = true;
	*(q->first ? &q->last->next : &q->first) = c;
	q->last = c;
	pthread_cond_broadcast(&changed);
}

static void await(struct event *e) {
	while (!e->signalled) pthread_cond_wait(&changed, &lock);
}
