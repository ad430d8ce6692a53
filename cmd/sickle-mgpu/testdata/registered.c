// Lists and launches the kernels that are registered, and those of the library that its argument names.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

const char *sickleSYCLKernelName(size_t);
void *sickleSYCLGetKernel(const char *);
void *mgpuMemAlloc(uint64_t, void *, bool);
void mgpuStreamSynchronize(void *);
void mgpuLaunchKernel(void *, size_t, size_t, size_t, size_t, size_t, size_t, int32_t, void *, void **, void **, size_t);

// What the wrapper's current form emits, which LLVM 22 lacks: the whole container, and calls with its size.
void __sycl_register_lib(const void *, size_t), __sycl_unregister_lib(const void *, size_t);
extern const char container[], container_end[];
__asm__(".pushsection .rodata; .balign 8; container: .incbin \"" CONTAINER "\"; container_end: .popsection");
__attribute__((constructor(1))) static void enter(void) { __sycl_register_lib(container, container_end - container); }
__attribute__((destructor(1))) static void leave(void) { __sycl_unregister_lib(container, container_end - container); }

// Its priority makes it the last destructor.
__attribute__((destructor(0))) static void list(void) {
	printf("kernels:");
	for (size_t i = 0; sickleSYCLKernelName(i); i++) printf(" %s", sickleSYCLKernelName(i));
	printf("\n");
	fflush(stdout);
}

static void launch(const char *name) {
	void *kernel = sickleSYCLGetKernel(name);
	if (kernel) {
		int *out = mgpuMemAlloc(4 * sizeof(int), NULL, true), step = 3;
		mgpuLaunchKernel(kernel, 2, 1, 1, 2, 1, 1, 0, NULL, (void *[]){&out, &step}, NULL, 2);
		mgpuStreamSynchronize(NULL);
		printf("%s: %d %d %d %d\n", name, out[0], out[1], out[2], out[3]);
	} else {
		printf("%s: none\n", name);
	}
	fflush(stdout);
}

int main(int argc, char **argv) {
	list();
	launch("earlier"), launch("current"), launch("broken");
	void *plugin = dlopen(argv[1], RTLD_NOW);
	list();
	launch("plugged");
	dlclose(plugin);
	list();
}
