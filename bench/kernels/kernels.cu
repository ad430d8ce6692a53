// The kernels' twins, as a CUDA programmer first writes them: one item a
// thread, 32-bit indexes, no checks.
#include "../work/harness.cuh"

__global__ void streamCopy(double *c, const double *a, int n) {
    if (int i = threadX(); i < n) c[i] = a[i];
}

void runCopy(Sizes s) {
    int n = s[0];
    double *a = randomFloats<double>(n, 1), *c = zeros<double>(n);
    measure<double>(lines, [&](dim3 k) { streamCopy<<<cover(k, n), k>>>(c, a, n); }, n, {c});
}

void runDeviceCopy(Sizes s) {
    int n = s[0];
    double *a = randomFloats<double>(n, 1), *c = zeros<double>(n);
    auto launch = [&](dim3) { CHECK(cudaMemcpyAsync(c, a, n * sizeof(double), cudaMemcpyDeviceToDevice)); };
    measure<double>(libraryChooses, launch, n, {c});
}

__global__ void streamMul(double *b, const double *c, double scalar, int n) {
    if (int i = threadX(); i < n) b[i] = scalar * c[i];
}

void runMul(Sizes s) {
    int n = s[0];
    double *c = randomFloats<double>(n, 1), *b = zeros<double>(n);
    measure<double>(lines, [&](dim3 k) { streamMul<<<cover(k, n), k>>>(b, c, 0.4, n); }, n, {b});
}

__global__ void streamAdd(double *c, const double *a, const double *b, int n) {
    if (int i = threadX(); i < n) c[i] = a[i] + b[i];
}

void runAdd(Sizes s) {
    int n = s[0];
    double *a = randomFloats<double>(n, 1), *b = randomFloats<double>(n, 2), *c = zeros<double>(n);
    measure<double>(lines, [&](dim3 k) { streamAdd<<<cover(k, n), k>>>(c, a, b, n); }, n, {c});
}

__global__ void streamTriad(double *a, const double *b, const double *c, double scalar, int n) {
    if (int i = threadX(); i < n) a[i] = b[i] + scalar * c[i];
}

void runTriad(Sizes s) {
    int n = s[0];
    double *b = randomFloats<double>(n, 1), *c = randomFloats<double>(n, 2), *a = zeros<double>(n);
    measure<double>(lines, [&](dim3 k) { streamTriad<<<cover(k, n), k>>>(a, b, c, 0.4, n); }, n, {a});
}

// filling is a grid that just fills the device, for kernels that stride over their data.
int filling(dim3 block) {
    return attribute(cudaDevAttrMultiProcessorCount) * (attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / block.x);
}

__global__ void streamDot(double *total, const double *a, const double *b, int n) {
    __shared__ double sums[1024];
    double sum = 0;
    for (int i = threadX(); i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
    sums[threadIdx.x] = sum;
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}

void runDot(Sizes s) {
    int n = s[0];
    double *a = randomFloats<double>(n, 1), *b = randomFloats<double>(n, 2), *total = zeros<double>(1);
    auto launch = [&](dim3 k) {
        CHECK(cudaMemsetAsync(total, 0, sizeof(double)));
        streamDot<<<filling(k), k>>>(total, a, b, n);
    };
    measure<double>(lines, launch, 1, {total});
}

template <class T> __global__ void axpy(T *y, const T *x, T a, int n) {
    if (int i = threadX(); i < n) y[i] += a * x[i];
}

template <class T> void runAxpy(Sizes s) {
    int n = s[0];
    T *x = randomFloats<T>(n, 1), *y = randomFloats<T>(n, 2);
    measure<T>(lines, [&](dim3 k) { axpy<<<cover(k, n), k>>>(y, x, T(0.4), n); }, n, {y});
}

__global__ void invert(uint8_t *out, const uint8_t *in, int n) {
    if (int i = threadX(); i < n) out[i] = 255 - in[i];
}

void runInvert(Sizes s) {
    int n = s[0];
    uint8_t *in = randomInts<uint8_t>(n, 1), *out = zeros<uint8_t>(n);
    measure<uint8_t>(lines, [&](dim3 k) { invert<<<cover(k, n), k>>>(out, in, n); }, n, {out});
}

__global__ void matmul(float *c, const float *a, const float *b, int n) {
    int col = threadX(), row = threadY();
    if (col >= n || row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

void runMatmul(Sizes s) {
    int n = s[0];
    float *a = randomFloats<float>(n * n, 1), *b = randomFloats<float>(n * n, 2), *c = zeros<float>(n * n);
    measure<float>(rectangles, [&](dim3 k) { matmul<<<cover(k, n, n), k>>>(c, a, b, n); }, n * n, {c});
}

template <int tile> __global__ void matmulTiled(float *c, const float *a, const float *b, int n) {
    __shared__ float ta[tile][tile], tb[tile][tile];
    int x = threadIdx.x, y = threadIdx.y, col = threadX(), row = threadY();
    float sum = 0;
    for (int start = 0; start < n; start += tile) {
        ta[y][x] = a[row * n + start + x];
        tb[y][x] = b[(start + y) * n + col];
        __syncthreads();
        for (int k = 0; k < tile; k++) sum += ta[y][k] * tb[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

void runMatmulTiled(Sizes s) {
    int n = s[0];
    float *a = randomFloats<float>(n * n, 1), *b = randomFloats<float>(n * n, 2), *c = zeros<float>(n * n);
    auto launch = [&](dim3 k) { (k.x == 16 ? matmulTiled<16> : matmulTiled<32>)<<<cover(k, n, n), k>>>(c, a, b, n); };
    measure<float>({{16, 16}, {32, 32}}, launch, n * n, {c});
}

__global__ void convolution(float *out, const float *in, const float *weights, int n, int radius, int stride) {
    int x = threadX(), y = threadY();
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[(y + radius + dy) * stride + x + radius + dx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    out[y * n + x] = sum;
}

void runConvolution(Sizes s) {
    int n = s[0], radius = s[1], stride = n + 2 * radius, side = 2 * radius + 1;
    float *in = randomFloats<float>(stride * stride, 1), *weights = randomFloats<float>(side * side, 2);
    float *out = zeros<float>(n * n);
    auto launch = [&](dim3 k) { convolution<<<cover(k, n, n), k>>>(out, in, weights, n, radius, stride); };
    measure<float>(rectangles, launch, n * n, {out});
}

__global__ void stencil(float *out, const float *in, int n) {
    int x = threadX(), y = threadY(), z = threadZ();
    if (x >= n || y >= n || z >= n) return;
    auto at = [&](int x, int y, int z) { return in[(z * n + y) * n + x]; };
    float around = at(max(x - 1, 0), y, z) + at(min(x + 1, n - 1), y, z) +
                   at(x, max(y - 1, 0), z) + at(x, min(y + 1, n - 1), z) +
                   at(x, y, max(z - 1, 0)) + at(x, y, min(z + 1, n - 1));
    out[(z * n + y) * n + x] = 0.4f * at(x, y, z) + 0.1f * around;
}

void runStencil(Sizes s) {
    int n = s[0], cells = n * n * n;
    float *in = randomFloats<float>(cells, 1), *out = zeros<float>(cells);
    measure<float>(rectangles, [&](dim3 k) { stencil<<<cover(k, n, n, n), k>>>(out, in, n); }, cells, {out});
}

__global__ void nbody(float *ax, float *ay, float *az, const float4 *bodies, int n) {
    int i = threadX();
    if (i >= n) return;
    float4 self = bodies[i];
    float x = 0, y = 0, z = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        x += dx * pull, y += dy * pull, z += dz * pull;
    }
    ax[i] = x, ay[i] = y, az[i] = z;
}

struct RandomBody {
    __device__ float4 operator()(int i) const { return {unit(1, i), unit(2, i), unit(3, i), unit(4, i) / 1024}; }
};

void runNbody(Sizes s) {
    int n = s[0];
    float4 *bodies = generate<float4>(n, RandomBody{});
    float *ax = zeros<float>(n), *ay = zeros<float>(n), *az = zeros<float>(n);
    measure<float>(lines, [&](dim3 k) { nbody<<<cover(k, n), k>>>(ax, ay, az, bodies, n); }, n, {ax, ay, az});
}

// With T as float, the overloads of sqrt, log, exp and erf are the float ones.
template <class T> __global__ void blackScholes(T *call, T *put, const T *spot, const T *strike, const T *years, int n) {
    constexpr double rate = 0.02, volatility = 0.3;
    int i = threadX();
    if (i >= n) return;
    auto normal = [](T d) { return T(0.5) + T(0.5) * erf(d * T(M_SQRT1_2)); };
    T s = spot[i], k = strike[i], t = years[i];
    T spread = T(volatility) * sqrt(t);
    T d = (log(s / k) + T(rate + volatility * volatility / 2) * t) / spread;
    T discounted = k * exp(T(-rate) * t);
    T price = s * normal(d) - discounted * normal(d - spread);
    call[i] = price, put[i] = price - s + discounted;
}

template <class T> void runBlackScholes(Sizes s) {
    int n = s[0];
    T *spot = randomFloats<T>(n, 1, 8, 32), *strike = randomFloats<T>(n, 2, 4, 64), *years = randomFloats<T>(n, 3, 0.25, 8);
    T *call = zeros<T>(n), *put = zeros<T>(n);
    measure<T>(lines, [&](dim3 k) { blackScholes<<<cover(k, n), k>>>(call, put, spot, strike, years, n); }, n, {call, put});
}

__global__ void mandelbrot(int *out, int n, float pixel, int limit) {
    int x = threadX(), y = threadY();
    if (x >= n || y >= n) return;
    float cx = x * pixel - 2, cy = y * pixel - 1.5f, zx = 0, zy = 0;
    int steps = 0;
    for (; steps < limit && zx * zx + zy * zy <= 4; steps++) {
        float next = zx * zx - zy * zy + cx;
        zy = 2 * zx * zy + cy;
        zx = next;
    }
    out[y * n + x] = steps;
}

void runMandelbrot(Sizes s) {
    int n = s[0], limit = s[1], *out = zeros<int>(n * n);
    measure<int>(rectangles, [&](dim3 k) { mandelbrot<<<cover(k, n, n), k>>>(out, n, 3.f / n, limit); }, n * n, {out});
}

__global__ void spmv(float *y, const int *starts, const int *columns, const float *values, const float *x, int rows) {
    int row = threadX();
    if (row >= rows) return;
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
}

struct RowStart {
    int perRow;
    __device__ int operator()(int r) const { return r * perRow + randomBits(1, r) % perRow; }
};

struct Column {
    int rows, perRow, band;
    __device__ int operator()(int j) const { return (j / perRow + randomBits(2, j) % band) % rows; }
};

void runSpmv(Sizes s) {
    int rows = s[0], perRow = s[1], band = s[2], entries = perRow * (rows + 1);
    int *starts = generate<int>(rows + 1, RowStart{perRow}), *columns = generate<int>(entries, Column{rows, perRow, band});
    float *values = randomFloats<float>(entries, 3), *x = randomFloats<float>(rows, 4), *y = zeros<float>(rows);
    measure<float>(lines, [&](dim3 k) { spmv<<<cover(k, rows), k>>>(y, starts, columns, values, x, rows); }, rows, {y});
}

__global__ void histogram(unsigned *counts, const uint8_t *data, int n) {
    __shared__ unsigned own[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
    __syncthreads();
    for (int i = threadX(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[data[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

void runHistogram(Sizes s) {
    int n = s[0];
    uint8_t *data = randomInts<uint8_t>(n, 1);
    unsigned *counts = zeros<unsigned>(256);
    auto launch = [&](dim3 k) {
        CHECK(cudaMemsetAsync(counts, 0, 256 * sizeof(unsigned)));
        histogram<<<filling(k), k>>>(counts, data, n);
    };
    measure<unsigned>(lines, launch, 256, {counts});
}

__global__ void hashModulo(uint64_t *slots, const uint64_t *keys, uint64_t modulus, int n) {
    int i = threadX();
    if (i >= n) return;
    uint64_t h = keys[i] + 0x9e3779b97f4a7c15;
    h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9;
    h = (h ^ h >> 27) * 0x94d049bb133111eb;
    slots[i] = (h ^ h >> 31) % modulus;
}

void runHash(Sizes s) {
    int n = s[0];
    uint64_t modulus = s[1], *keys = randomInts<uint64_t>(n, 1), *slots = zeros<uint64_t>(n);
    measure<uint64_t>(lines, [&](dim3 k) { hashModulo<<<cover(k, n), k>>>(slots, keys, modulus, n); }, n, {slots});
}

int main(int argc, char **argv) {
    return runTwins(argc, argv, {
        {"copy", runCopy},
        {"mul", runMul},
        {"add", runAdd},
        {"triad", runTriad},
        {"dot", runDot},
        {"saxpy", runAxpy<float>},
        {"invert", runInvert},
        {"matmul", runMatmul},
        {"matmul-tiled", runMatmulTiled},
        {"convolution", runConvolution},
        {"stencil", runStencil},
        {"nbody", runNbody},
        {"black-scholes32", runBlackScholes<float>},
        {"black-scholes64", runBlackScholes<double>},
        {"mandelbrot", runMandelbrot},
        {"spmv", runSpmv},
        {"histogram", runHistogram},
        {"hash", runHash},
        {"device-copy", runDeviceCopy},
        {"daxpy-buffers", runAxpy<double>},
    });
}
