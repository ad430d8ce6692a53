// What CUDA twins share: memory, timing and output. twins.h says how their programs are used.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include "twins.h"

#define CHECK(call)                                                                   \
    do {                                                                              \
        if (int status = (call)) {                                                    \
            fprintf(stderr, "%s:%d: %s: error %d\n", __FILE__, __LINE__, #call, status); \
            exit(1);                                                                  \
        }                                                                             \
    } while (0)

__device__ inline int threadX() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int threadY() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int threadZ() { return blockIdx.z * blockDim.z + threadIdx.z; }

// cover is the grid that gives each item a thread.
inline dim3 cover(dim3 block, int x, int y = 1, int z = 1) {
    return dim3((x + block.x - 1) / block.x, (y + block.y - 1) / block.y, (z + block.z - 1) / block.z);
}

inline int attribute(cudaDeviceAttr which) {
    int device, value;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&value, which, device));
    return value;
}

template <class T> T *zeros(size_t n) {
    T *p;
    CHECK(cudaMalloc(&p, n * sizeof(T)));
    CHECK(cudaMemset(p, 0, n * sizeof(T)));
    allocations.push_back(p);
    return p;
}

template <class T, class F> __global__ void fill(T *p, int n, F element) {
    if (int i = threadX(); i < n) p[i] = element(i);
}

template <class T, class F> T *generate(int n, F element) {
    T *p = zeros<T>(n);
    fill<<<cover(256, n), 256>>>(p, n, element);
    return p;
}

template <class T> struct Between {
    int stream;
    T low, width;
    __device__ T operator()(int i) const { return low + width * unit(stream, i); }
};

struct Bits {
    int stream;
    __device__ uint32_t operator()(int i) const { return randomBits(stream, i); }
};

template <class T> struct Sample {
    const T *p;
    int n;
    __device__ double operator()(int i) const { return p[sampleIndex(i, n)]; }
};

template <class T> T *randomFloats(int n, int stream, T low = 0, T width = 1) {
    return generate<T>(n, Between<T>{stream, low, width});
}

template <class T> T *randomInts(int n, int stream) { return generate<T>(n, Bits{stream}); }

template <class T> std::vector<double> sample(int n, std::vector<T *> outputs) {
    std::vector<double> all;
    int count = std::min(n, sampleCount);
    for (T *p : outputs) {
        double *taken = generate<double>(count, Sample<T>{p, n});
        all.resize(all.size() + count);
        CHECK(cudaMemcpy(all.data() + all.size() - count, taken, count * sizeof(double), cudaMemcpyDeviceToHost));
    }
    return all;
}

using Launch = std::function<void(dim3 block)>;
using Blocks = std::vector<dim3>;

const Blocks lines = {64, 128, 256, 512, 1024};
const Blocks rectangles = {{16, 16}, {32, 4}, {32, 8}, {32, 16}, {32, 32}, {64, 4}, {128, 1}, {128, 2}, {256, 1}};
const Blocks libraryChooses = {0};

inline float medianTime(const Launch &launch, dim3 block, int runs) {
    std::vector<cudaEvent_t> marks(2 * runs);
    for (auto &mark : marks) CHECK(cudaEventCreate(&mark));
    for (int i = 0; i < runs; i++) {
        CHECK(cudaEventRecord(marks[2 * i]));
        launch(block);
        CHECK(cudaEventRecord(marks[2 * i + 1]));
    }
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    std::vector<float> times(runs);
    for (int i = 0; i < runs; i++) CHECK(cudaEventElapsedTime(&times[i], marks[2 * i], marks[2 * i + 1]));
    for (auto mark : marks) CHECK(cudaEventDestroy(mark));
    std::sort(times.begin(), times.end());
    return times[runs / 2];
}

// measure samples the result of a first run, finds the best block, and prints the twin's line.
inline void measure(const Blocks &blocks, const Launch &launch, std::function<std::vector<double>()> result) {
    medianTime(launch, blocks[0], 1);
    std::vector<double> samples = result();
    dim3 best;
    float least = INFINITY;
    for (dim3 block : blocks) {
        if (float time = medianTime(launch, block, 3); time < least) least = time, best = block;
    }
    float time = medianTime(launch, best, int(std::clamp(100 / least, 3.f, 21.f)) | 1);
    if (best.x == 0) printf("-");
    else if (best.y == 1) printf("%u", best.x);
    else printf("%ux%u", best.x, best.y);
    printf(" %.6f", time);
    for (double x : samples) printf(" %.17g", std::isnan(x) ? NAN : x);
    printf("\n");
}

template <class T> void measure(const Blocks &blocks, const Launch &launch, int n, std::vector<T *> outputs) {
    measure(blocks, launch, [&] { return sample(n, outputs); });
}

inline void printLimits() {
    // Memory moves data on both edges of its clock, and a multiply-add counts as two operations.
    double bytes = 2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
    int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
    int lanes = capability <= 80 ? 64 : 128;
    double flops = 2e3 * attribute(cudaDevAttrClockRate) * attribute(cudaDevAttrMultiProcessorCount) * lanes;
    printf("%g %g %g\n", bytes, flops, flops / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
}

inline int runTwins(int argc, char **argv, const Twins &twins) {
    CHECK(argc < 2);
    CHECK(cudaSetDevice(atoi(argv[1])));
    printLimits();
    runArguments(argc, argv, twins, [](void *p) { CHECK(cudaFree(p)); });
    return 0;
}
