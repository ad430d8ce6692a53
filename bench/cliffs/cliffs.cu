// The twins of cliffs.go.
#include "../work/lambdas.cuh"

void haversine(Sizes s) {
    int n = s[0];
    double *lat = randomFloats<double>(n, 1), *lon = randomFloats<double>(n, 2), *out = zeros<double>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        double nearest = M_PI;
        for (int h = 0; h < 8; h++) {
            double north = sin((lat[i] - lat[h]) / 2), east = sin(3 * (lon[i] - lon[h]));
            double a = north * north + cos(lat[i]) * cos(lat[h]) * east * east;
            nearest = fmin(nearest, 2 * asin(sqrt(a)));
        }
        out[i] = nearest;
    });
}

void harmonics(Sizes s) {
    int n = s[0], terms = s[1];
    double *x = randomFloats<double>(n, 1), *amplitudes = randomFloats<double>(terms, 2), *out = zeros<double>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        double sum = 0;
        for (int k = 0; k < terms; k++) sum += amplitudes[k] * cos(k * x[i]);
        out[i] = sum;
    });
}

void neighbours(Sizes s) {
    int n = s[0], degree = s[1];
    int *near = generate<int>(n * degree, [=] __device__(int i) { return (i / degree + randomBits(1, i) % 64) % n; });
    float *weights = randomFloats<float>(n * degree, 2), *u = randomFloats<float>(n, 3), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        float flux = 0;
        for (int k = 0; k < degree; k++) flux += weights[i * degree + k] * (u[near[i * degree + k]] - u[i]);
        out[i] = flux;
    });
}

void lookups(Sizes s) {
    int n = s[0], *at = randomBelow<int>(4 * n, 1, 4096);
    float *table = randomFloats<float>(4096, 2), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        float sum = 0;
        for (int k = 0; k < 4; k++) sum += table[at[k * n + i]];
        out[i] = sum;
    });
}

__global__ void transposeTile(float *out, const float *in, int rows, int cols) {
    __shared__ float tile[32][33];
    for (int j = threadIdx.y; j < 32; j += 8) {
        int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + j;
        if (x < cols && y < rows) tile[j][threadIdx.x] = in[y * cols + x];
    }
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += 8) {
        int x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + j;
        if (x < rows && y < cols) out[y * rows + x] = tile[threadIdx.x][j];
    }
}

void transposeRagged(Sizes s) {
    int rows = s[0], cols = s[1];
    float *in = randomFloats<float>(rows * cols, 1), *out = zeros<float>(rows * cols);
    auto launch = [&](dim3 k) { transposeTile<<<cover({32, 32}, cols, rows), k>>>(out, in, rows, cols); };
    measure<float>({{32, 8}}, launch, rows * cols, {out});
}

// A CUDA programmer who writes this loop uses float4.
void laneLoop(Sizes s) {
    int rows = s[0], cols = s[1];
    float *a = randomFloats<float>(rows * cols, 1), *x = randomFloats<float>(cols, 2), *parts = zeros<float>(rows * 32);
    measureLine(rows * 32, parts, rows * 32, [=] __device__(int i) {
        float *row = a + i / 32 * cols, sum = 0;
        for (int k = i % 32 * 4; k < cols; k += 128) {
            float4 u = *(float4 *)(row + k), v = *(float4 *)(x + k);
            sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
        }
        parts[i] = sum;
    });
}

void records(Sizes s) {
    int n = s[0], size = s[1], *from = randomBelow<int>(n, 2, n);
    uint8_t *in = randomInts<uint8_t>(n * size, 1), *out = zeros<uint8_t>(n * size);
    measureLine(n, out, n * size, [=] __device__(int i) { memcpy(out + i * size, in + from[i] * size, size); });
}

void quantised(Sizes s) {
    int rows = s[0], cols = s[1];
    int8_t *levels = (int8_t *)randomInts<uint8_t>(rows * cols, 1);
    float *scales = randomFloats<float>(rows * cols / 32, 2), *x = randomFloats<float>(cols, 3), *y = zeros<float>(rows);
    measureLine(rows, y, rows, [=] __device__(int i) {
        float sum = 0;
        for (int k = 0; k < cols; k++) sum += levels[i * cols + k] * scales[i * (cols / 32) + k / 32] * x[k];
        y[i] = sum / 128;
    });
}

struct Layout {
    int rank, shape[6], a[6], b[6];
};

void broadcast(Sizes s) {
    int n = s[0] * s[1] * s[2];
    Layout l = {3, {s[0], s[1], s[2]}, {s[1] * s[2], s[2], 1}, {s[2], 0, 1}};
    float *a = randomFloats<float>(n, 1), *b = randomFloats<float>(n / s[1], 2), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        int rest = i, inA = 0, inB = 0;
        for (int d = l.rank - 1; d >= 0; d--) {
            inA += rest % l.shape[d] * l.a[d], inB += rest % l.shape[d] * l.b[d];
            rest /= l.shape[d];
        }
        out[i] = a[inA] + b[inB];
    });
}

void total(Sizes s) {
    int n = s[0];
    float *x = generate<float>(n, [=] __device__(int i) { return randomBits(1, i) % 4; }), *sum = zeros<float>(1);
    measureLine(n, sum, 1, [=] __device__(int i) { atomicAdd(sum, x[i]); });
}

void quotients(Sizes s) {
    int n = s[0], terms = s[1];
    float *widths = randomFloats<float>(n, 1), *x = randomFloats<float>(terms, 2), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        float sum = 0, width = widths[i] + 1;
        for (int k = 0; k < terms; k++) sum += x[k] / width;
        out[i] = sum;
    });
}

int main(int argc, char **argv) {
    return runTwins(argc, argv, {
        {"haversine", haversine}, {"harmonics", harmonics}, {"neighbours", neighbours}, {"lookups", lookups},
        {"transpose-ragged", transposeRagged}, {"lane-loop", laneLoop}, {"records", records}, {"total", total},
        {"total-regrouped", total}, {"quotients", quotients}, {"quantised", quantised}, {"broadcast", broadcast},
    });
}
