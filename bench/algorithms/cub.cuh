#pragma once

#include "../work/harness.cuh"

// withScratch turns a CUB call into a launch. Its scratch memory is allocated once, and not timed.
inline Launch withScratch(std::function<cudaError_t(void *scratch, size_t &bytes)> call) {
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    void *scratch = zeros<char>(bytes);
    return [=](dim3) mutable { CHECK(call(scratch, bytes)); };
}
