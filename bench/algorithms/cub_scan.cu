// CUB's forms of Sum, the scans and Filter.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cub.cuh"

void runSum(Sizes s) {
    int n = s[0];
    float *x = randomFloats<float>(n, 1), *total = zeros<float>(1);
    auto call = [&](void *p, size_t &bytes) { return cub::DeviceReduce::Sum(p, bytes, x, total, n); };
    measure<float>(libraryChooses, withScratch(call), 1, {total});
}

template <bool inclusive> void runScan(Sizes s) {
    int n = s[0];
    uint32_t *src = randomInts<uint32_t>(n, 1), *dst = zeros<uint32_t>(n);
    auto call = [&](void *p, size_t &bytes) {
        return inclusive ? cub::DeviceScan::InclusiveSum(p, bytes, src, dst, n) : cub::DeviceScan::ExclusiveSum(p, bytes, src, dst, n);
    };
    measure<uint32_t>(libraryChooses, withScratch(call), n, {dst});
}

struct Even {
    __device__ bool operator()(uint32_t x) const { return x % 2 == 0; }
};

void runFilter(Sizes s) {
    int n = s[0], kept, *count = zeros<int>(1);
    uint32_t *src = randomInts<uint32_t>(n, 1), *dst = zeros<uint32_t>(n);
    Launch select = withScratch([&](void *p, size_t &bytes) { return cub::DeviceSelect::If(p, bytes, src, dst, count, n, Even{}); });
    auto launch = [&](dim3 block) {
        select(block);
        CHECK(cudaMemcpy(&kept, count, sizeof kept, cudaMemcpyDeviceToHost));
    };
    measure(libraryChooses, launch, [&] { return sample<uint32_t>(kept, {dst}); });
}

int main(int argc, char **argv) {
    return runTwins(argc, argv, {{"sum", runSum}, {"inclusive-scan", runScan<true>}, {"exclusive-scan", runScan<false>}, {"filter", runFilter}});
}
