// The twins of matrices.go.

void matvec(Sizes s) {
    int n = s[0];
    float *a = randomFloats<float>(n * n, 1), *x = randomFloats<float>(n, 2), *y = zeros<float>(n);
    measureLine(n, y, n, [=] __device__(int row) {
        float sum = 0;
        for (int col = 0; col < n; col++) sum += a[row * n + col] * x[col];
        y[row] = sum;
    });
}

void matmul64(Sizes s) {
    int n = s[0];
    double *a = randomFloats<double>(n * n, 1), *b = randomFloats<double>(n * n, 2), *c = zeros<double>(n * n);
    measureLine(n * n, c, n * n, [=] __device__(int i) {
        int row = i / n, col = i % n;
        double sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[i] = sum;
    });
}

// A CUDA programmer keeps the matrices flat, and the columns in x.
void matmulRows(Sizes s) {
    int n = s[0];
    float *a = randomFloats<float>(n * n, 1), *b = randomFloats<float>(n * n, 2), *c = zeros<float>(n * n);
    measureGrid(n, c, n * n, [=] __device__(int j, int i) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
        c[i * n + j] = sum;
    });
}

void columnSums(Sizes s) {
    int n = s[0];
    double *m = randomFloats<double>(n * n, 1), *sums = zeros<double>(n);
    measureLine(n, sums, n, [=] __device__(int col) {
        double sum = 0;
        for (int row = 0; row < n; row++) sum += m[row * n + col];
        sums[col] = sum;
    });
}

void distances(Sizes s) {
    int n = s[0], dims = s[1];
    double *points = randomFloats<double>(n * dims, 1), *out = zeros<double>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int j, int i) {
        double sum = 0;
        for (int d = 0; d < dims; d++) {
            double gap = points[i * dims + d] - points[j * dims + d];
            sum += gap * gap;
        }
        out[i * n + j] = sqrt(sum);
    });
}

void transpose(Sizes s) {
    int n = s[0];
    float *in = randomFloats<float>(n * n, 1), *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) { out[x * n + y] = in[y * n + x]; });
}

__global__ void transposeTile(float *out, const float *in, int n) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y, gx = blockIdx.x * 32, gy = blockIdx.y * 32;
    for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(gy + y + j) * n + gx + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(gx + y + j) * n + gy + x] = tile[x][y + j];
}

void transposeTiled(Sizes s) {
    int n = s[0];
    float *in = randomFloats<float>(n * n, 1), *out = zeros<float>(n * n);
    measure<float>({{32, 8}}, [&](dim3 k) { transposeTile<<<dim3(n / 32, n / 32), k>>>(out, in, n); }, n * n, {out});
}

void shortestPaths(Sizes s) {
    int n = s[0], via = n / 2, *d = randomBelow<int>(n * n, 1, 1000);
    measureGrid(n, d, n * n, [=] __device__(int x, int y) {
        if (int through = d[y * n + via] + d[via * n + x]; through < d[y * n + x]) d[y * n + x] = through;
    });
}
