// Twins that are a device lambda, which nvcc inlines into a kernel that gives each item a thread.
#pragma once

#include "harness.cuh"

template <class F> __global__ void line(int n, F body) {
    if (int i = threadX(); i < n) body(i);
}

template <class F> __global__ void grid(int nx, int ny, F body) {
    if (int x = threadX(), y = threadY(); x < nx && y < ny) body(x, y);
}

// These time a body, and sample the first count elements of out.
template <class T, class F> void measureLine(int n, T *out, int count, F body) {
    measure<T>(lines, [&](dim3 k) { line<<<cover(k, n), k>>>(n, body); }, count, {out});
}

template <class T, class F> void measureGrid(int n, T *out, int count, F body) {
    measure<T>(rectangles, [&](dim3 k) { grid<<<cover(k, n, n), k>>>(n, n, body); }, count, {out});
}

template <class T> T *randomBelow(int n, int stream, uint32_t limit) {
    return generate<T>(n, [=] __device__(int i) { return randomBits(stream, i) % limit; });
}
