// cuBLAS shows what hand tuning still gains over a naive matmul.
#include <cublas_v2.h>

#include "../work/harness.cuh"

void runSgemm(Sizes s) {
    int n = s[0];
    float *a = randomFloats<float>(n * n, 1), *b = randomFloats<float>(n * n, 2), *c = zeros<float>(n * n);
    float one = 1, zero = 0;
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    // cuBLAS stores by columns, so b times a there is a times b by rows.
    auto launch = [&](dim3) { CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n)); };
    measure<float>(libraryChooses, launch, n * n, {c});
    CHECK(cublasDestroy(blas));
}

int main(int argc, char **argv) { return runTwins(argc, argv, {{"matmul-vs-cublas", runSgemm}}); }
