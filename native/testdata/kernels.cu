// The kernels of kernels.cl, with local memory and offsets as the SYCL compiler passes them.
#define KERNEL extern "C" __global__ void
struct polynomial { long long scale; int terms[5]; };
extern __shared__ __align__(16) char block[];

KERNEL saxpy(int n, float a, const float *x, float *y) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) y[i] += a * x[i];
}

KERNEL evaluate(signed char bias, polynomial p, long long *out, int *unused) {
	int i = threadIdx.x;
	out[i] = unused ? -1 : bias + p.scale * p.terms[i];
}

// The test turns the bound into a required size, which CUDA C++ cannot spell.
KERNEL __launch_bounds__(64) reverse(long long *data, int flags_at, int tile_at) {
	__shared__ int own[100];
	char *flags = block + flags_at;
	long long *tile = (long long *)(block + tile_at);
	int i = threadIdx.x;
	tile[i] = data[blockIdx.x * 64 + i];
	own[i] = i;
	if (i < 3) flags[i] = i;
	__syncthreads();
	data[blockIdx.x * 64 + i] = tile[own[63 - i]] + flags[2];
}

static __device__ void place_at(int *out, uint3 offset) {
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	out[y * 6 + x] = x + offset.x + 1000 * (y + offset.y);
}

KERNEL place(int *out) { place_at(out, {0, 0, 0}); }
KERNEL place_with_offset(int *out, uint3 offset) { place_at(out, offset); }

KERNEL churn(unsigned *x, int rounds) {
	unsigned v = *x;
	for (int i = 0; i < rounds; i++) v = v * v + 1;
	*x = v;
}
