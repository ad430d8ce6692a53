// Checks an allocation, and then makes the mistake that its argument names.
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

void *mgpuMemAlloc(uint64_t, void *, bool);
void mgpuMemFree(void *, void *);
void mgpuMemcpy(void *, void *, size_t, void *);
void *mgpuModuleLoad(const void *, size_t);

int main(int argc, char **argv) {
	char host[200], *shared = mgpuMemAlloc(100, NULL, true), *device = mgpuMemAlloc(100, NULL, false);
	memset(shared, 1, 100);
	memset(device, 1, 100); // which is shared whatever the flag
	if ((uintptr_t)shared % 64 || (uintptr_t)device % 64) return 0;
	mgpuMemFree(NULL, NULL);
	if (!strcmp(argv[1], "overrun")) mgpuMemcpy(host, device, sizeof host, NULL);
	if (!strcmp(argv[1], "free")) mgpuMemFree(host, NULL);
	if (!strcmp(argv[1], "module")) mgpuModuleLoad("\3\2\43\7", 4);
}
