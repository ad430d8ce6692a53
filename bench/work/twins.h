// What twins share on any device: their data, and their arguments.
//
// A program takes a device's ordinal, then an argument "NAME SIZE..." for each
// twin. It prints the device's peak bytes, float and double operations a second.
// Then it prints a line for each twin: its best block, its median milliseconds,
// and samples of its result.
#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ inline
#else
#define ANYWHERE inline
#endif

// randomBits, unit and sampleIndex equal their forms in data.go.
ANYWHERE uint32_t randomBits(int stream, int i) {
    uint32_t x = uint32_t(i) * 0x9e3779b1u + uint32_t(stream) * 0x632be5abu;
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

ANYWHERE float unit(int stream, int i) { return float(randomBits(stream, i) >> 8) / (1 << 24); }

constexpr int sampleCount = 4096, edgeSamples = 64;

ANYWHERE int sampleIndex(int i, int n) {
    if (n <= sampleCount || i < edgeSamples) return i;
    if (i < 2 * edgeSamples) return n - 1 - (i - edgeSamples);
    return randomBits(0, i) % n;
}

// Memory lasts until its twin has run.
inline std::vector<void *> allocations;

using Sizes = const std::vector<long long> &;
using Twins = std::map<std::string, void (*)(Sizes)>;

inline void runArguments(int argc, char **argv, const Twins &twins, void (*release)(void *)) {
    for (int i = 2; i < argc; i++) {
        std::istringstream words(argv[i]);
        std::string name;
        std::vector<long long> sizes;
        words >> name;
        for (long long size; words >> size;) sizes.push_back(size);
        twins.at(name)(sizes);
        for (void *p : allocations) release(p);
        allocations.clear();
    }
}
