// The twins of groups.go.

constexpr int groupItems = 256;

__global__ void sumGroups(float *sums, const float *x) {
    __shared__ float part[groupItems];
    int i = threadIdx.x;
    part[i] = x[threadX()];
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (i < half) part[i] += part[i + half];
        __syncthreads();
    }
    if (i == 0) sums[blockIdx.x] = part[0];
}

void treeSum(Sizes s) {
    int groups = s[0] / groupItems;
    float *x = randomFloats<float>(s[0], 1), *sums = zeros<float>(groups);
    measure<float>({groupItems}, [&](dim3 k) { sumGroups<<<groups, k>>>(sums, x); }, groups, {sums});
}

template <class Op> __device__ float reduce(float *part, float x, Op op) {
    int i = threadIdx.x;
    __syncthreads();
    part[i] = x;
    __syncthreads();
    for (int half = groupItems / 2; half > 0; half /= 2) {
        if (i < half) part[i] = op(part[i], part[i + half]);
        __syncthreads();
    }
    return part[0];
}

__global__ void softmaxRows(float *out, const float *in, int cols) {
    __shared__ float part[groupItems];
    int start = blockIdx.x * cols, first = threadIdx.x;
    float largest = -FLT_MAX, sum = 0;
    for (int j = first; j < cols; j += groupItems) largest = fmaxf(largest, in[start + j]);
    largest = reduce(part, largest, [](float a, float b) { return fmaxf(a, b); });
    for (int j = first; j < cols; j += groupItems) sum += expf(in[start + j] - largest);
    sum = reduce(part, sum, [](float a, float b) { return a + b; });
    for (int j = first; j < cols; j += groupItems) out[start + j] = expf(in[start + j] - largest) / sum;
}

void softmax(Sizes s) {
    int rows = s[0], cols = s[1];
    float *in = randomFloats<float>(rows * cols, 1), *out = zeros<float>(rows * cols);
    measure<float>({groupItems}, [&](dim3 k) { softmaxRows<<<rows, k>>>(out, in, cols); }, rows * cols, {out});
}

__global__ void scanGroups(uint32_t *out, const uint32_t *in, int n) {
    __shared__ uint32_t sums[groupItems];
    int lane = threadIdx.x, i = threadX();
    uint32_t sum = i < n ? in[i] : 0;
    for (int step = 1; step < groupItems; step *= 2) {
        sums[lane] = sum;
        __syncthreads();
        if (lane >= step) sum += sums[lane - step];
        __syncthreads();
    }
    if (i < n) out[i] = sum;
}

void groupScan(Sizes s) {
    int n = s[0];
    uint32_t *in = randomInts<uint32_t>(n, 1), *out = zeros<uint32_t>(n);
    measure<uint32_t>({groupItems}, [&](dim3 k) { scanGroups<<<cover(k, n), k>>>(out, in, n); }, n, {out});
}
