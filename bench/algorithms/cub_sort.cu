// CUB's radix sorts.
#include <cub/device/device_radix_sort.cuh>

#include "cub.cuh"

void runSort(Sizes s) {
    int n = s[0];
    uint32_t *keys = randomInts<uint32_t>(n, 1), *sorted = zeros<uint32_t>(n);
    auto call = [&](void *p, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(p, bytes, keys, sorted, n); };
    measure<uint32_t>(libraryChooses, withScratch(call), n, {sorted});
}

void runSortByKey(Sizes s) {
    int n = s[0];
    uint32_t *keys = randomInts<uint32_t>(n, 1), *values = randomInts<uint32_t>(n, 2);
    uint32_t *sorted = zeros<uint32_t>(n), *moved = zeros<uint32_t>(n);
    auto call = [&](void *p, size_t &bytes) { return cub::DeviceRadixSort::SortPairs(p, bytes, keys, sorted, values, moved, n); };
    measure<uint32_t>(libraryChooses, withScratch(call), n, {sorted, moved});
}

int main(int argc, char **argv) { return runTwins(argc, argv, {{"sort", runSort}, {"sort-by-key", runSortByKey}}); }
