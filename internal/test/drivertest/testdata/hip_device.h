// Enough of HIP's device side, in C++ for the host, to run Sickle's kernels.
#include "hip_launch.h"

#define __HIPCC_RTC__
#define __global__
#define __shared__
#define __launch_bounds__(n)
#define threadIdx item->thread
#define blockIdx item->block

static struct item *item;
extern "C" {
__attribute__((aligned(16))) unsigned char block[SHARED_BYTES];
}

#define MATH(name, ...) extern "C" double name(__VA_ARGS__(double)); extern "C" float name##f(__VA_ARGS__(float));
#define ONE(t) t
#define TWO(t) t, t
#define THREE(t) t, t, t
MATH(sqrt, ONE) MATH(fabs, ONE) MATH(floor, ONE) MATH(ceil, ONE) MATH(trunc, ONE) MATH(rint, ONE) MATH(copysign, TWO) MATH(fma, THREE)
#define rsqrtf(x) float(1 / sqrt(x))
#define __builtin_amdgcn_rcpf(x) (1 / (x))
#define __builtin_amdgcn_sqrtf sqrtf
#define __builtin_amdgcn_rsqf rsqrtf
#define __mulhi(x, y) int((long long)(x) * (y) >> 32)
#define __umulhi(x, y) unsigned((unsigned long long)(x) * (y) >> 32)

static unsigned long long ballot(const unsigned *lanes) {
	unsigned long long mask = 0;
	for (int lane = 0; lane < warpSize; lane++) mask |= (unsigned long long)lanes[lane] << lane;
	return mask;
}

#define __syncthreads() item->meet(BLOCK, __LINE__, 0)
#define __builtin_amdgcn_wave_barrier() item->meet(WAVEFRONT, __LINE__, 0)
#define __builtin_amdgcn_fence(order, scope)
#define __shfl(x, lane) int(item->meet(WAVEFRONT, __LINE__, x)[lane])
#define __ballot(c) ballot(item->meet(WAVEFRONT, __LINE__, c))

// One thread runs every item, so an update needs no more than this.
#define UPDATE(p, x, next) ({ auto *cell = p; auto old = *cell; decltype(old) v = x; *cell = next; old; })
#define __hip_atomic_load(p, order, scope) (*(p))
#define __hip_atomic_store(p, x, order, scope) (*(p) = x)
#define __hip_atomic_exchange(p, x, order, scope) UPDATE(p, x, v)
#define __hip_atomic_fetch_add(p, x, order, scope) UPDATE(p, x, old + v)
#define __hip_atomic_fetch_and(p, x, order, scope) UPDATE(p, x, old & v)
#define __hip_atomic_fetch_or(p, x, order, scope) UPDATE(p, x, old | v)
#define __hip_atomic_fetch_min(p, x, order, scope) UPDATE(p, x, v < old ? v : old)
#define __hip_atomic_fetch_max(p, x, order, scope) UPDATE(p, x, v > old ? v : old)
#define __hip_atomic_compare_exchange_strong(p, expected, x, ...) (*(expected) = UPDATE(p, x, old == *(expected) ? v : old))

template <class T> static T unpack(unsigned long long word) {
	T x;
	__builtin_memcpy(&x, &word, sizeof x);
	return x;
}

template <auto kernel> struct entry;
template <class... Param, void (*kernel)(Param...)> struct entry<kernel> {
	static constexpr unsigned char bytes[] = {sizeof(Param)..., 0};
	struct call {
		call(Param... args) { kernel(args...); }
	};
	static void run(struct item *current, const unsigned long long *args) {
		item = current;
		call{unpack<Param>(*args++)...}; // braces keep the order
	}
};

#define EXPORT(kernel, threads) \
	extern "C" const module_info test_module = { \
		#kernel, sizeof entry<kernel>::bytes - 1, warpSize, threads, entry<kernel>::bytes, entry<kernel>::run, block};
