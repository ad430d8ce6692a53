// CUB's forms of Compact and ReduceByKey. As in Go, the time includes bringing the count to the host.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "cub.cuh"

struct InRuns {
    uint32_t length;
    __device__ uint32_t operator()(int i) const { return (i + randomBits(1, i / length) % length) / length; }
};

struct Add {
    __device__ uint32_t operator()(uint32_t a, uint32_t b) const { return a + b; }
};

void measureCounted(Launch call, int *count, std::vector<uint32_t *> outputs) {
    int n;
    auto launch = [&](dim3 block) {
        call(block);
        CHECK(cudaMemcpy(&n, count, sizeof n, cudaMemcpyDeviceToHost));
    };
    measure(libraryChooses, launch, [&] { return sample(n, outputs); });
}

void runCompact(Sizes s) {
    int n = s[0], *count = zeros<int>(1);
    uint32_t *src = generate<uint32_t>(n, InRuns{4}), *dst = zeros<uint32_t>(n);
    auto call = [&](void *p, size_t &bytes) { return cub::DeviceSelect::Unique(p, bytes, src, dst, count, n); };
    measureCounted(withScratch(call), count, {dst});
}

void runReduceByKey(Sizes s) {
    int n = s[0], *count = zeros<int>(1);
    uint32_t *keys = generate<uint32_t>(n, InRuns{uint32_t(s[1])}), *values = randomInts<uint32_t>(n, 2);
    uint32_t *dstKeys = zeros<uint32_t>(n), *totals = zeros<uint32_t>(n);
    auto call = [&](void *p, size_t &bytes) {
        return cub::DeviceReduce::ReduceByKey(p, bytes, keys, dstKeys, values, totals, count, Add{}, n);
    };
    measureCounted(withScratch(call), count, {dstKeys, totals});
}

int main(int argc, char **argv) { return runTwins(argc, argv, {{"compact", runCompact}, {"reduce-by-key", runReduceByKey}}); }
