// The twins of learning.go.

void gelu(Sizes s) {
    int n = s[0];
    float *in = randomFloats<float>(n, 1), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        float x = 8 * in[i] - 4;
        out[i] = 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
    });
}

__global__ void convolveChannels(float *out, const float *in, const float *weights, int n, int channels) {
    int x = threadX(), y = threadY(), to = threadZ(), padded = n + 2;
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int from = 0; from < channels; from++) {
        for (int dy = 0; dy < 3; dy++) {
            for (int dx = 0; dx < 3; dx++) {
                sum += in[(from * padded + y + dy) * padded + x + dx] * weights[((to * channels + from) * 3 + dy) * 3 + dx];
            }
        }
    }
    out[(to * n + y) * n + x] = fmaxf(sum, 0);
}

void layer(Sizes s) {
    int n = s[0], channels = s[1], count = channels * n * n;
    float *in = randomFloats<float>(channels * (n + 2) * (n + 2), 1), *weights = randomFloats<float>(channels * channels * 9, 2);
    float *out = zeros<float>(count);
    measure<float>(rectangles, [&](dim3 k) { convolveChannels<<<cover(k, n, n, channels), k>>>(out, in, weights, n, channels); }, count, {out});
}

void kmeans(Sizes s) {
    int n = s[0], k = s[1], dims = s[2], *nearest = zeros<int>(n);
    float *points = randomFloats<float>(n * dims, 1), *centres = randomFloats<float>(k * dims, 2);
    measureLine(n, nearest, n, [=] __device__(int i) {
        int best = 0;
        float least = FLT_MAX;
        for (int c = 0; c < k; c++) {
            float distance = 0;
            for (int d = 0; d < dims; d++) {
                float gap = points[i * dims + d] - centres[c * dims + d];
                distance += gap * gap;
            }
            if (distance < least) best = c, least = distance;
        }
        nearest[i] = best;
    });
}

void embedding(Sizes s) {
    int n = s[0], width = s[1], *tokens = randomBelow<int>(n, 2, n);
    float *table = randomFloats<float>(n * width, 1), *out = zeros<float>(n * width);
    auto body = [=] __device__(int x, int i) { out[i * width + x] = table[tokens[i] * width + x]; };
    // A grid is at most 65,535 blocks high.
    Blocks blocks = {{32, 8}, {32, 16}, {32, 32}, {64, 8}, {128, 8}};
    measure<float>(blocks, [&](dim3 k) { grid<<<cover(k, width, n), k>>>(width, n, body); }, n * width, {out});
}

void butterflies(Sizes s) {
    int half = s[0], span = s[1];
    float2 *in = (float2 *)randomFloats<float>(4 * half, 1), *out = zeros<float2>(2 * half);
    measureLine(half, (float *)out, 4 * half, [=] __device__(int i) {
        int k = i % span;
        float sin, cos;
        sincosf(-float(M_PI) * k / span, &sin, &cos);
        float2 a = in[i], c = in[i + half], b = {c.x * cos - c.y * sin, c.x * sin + c.y * cos};
        out[2 * i - k] = {a.x + b.x, a.y + b.y};
        out[2 * i - k + span] = {a.x - b.x, a.y - b.y};
    });
}

void fir(Sizes s) {
    int n = s[0], count = 127;
    float *in = randomFloats<float>(n + count, 1), *taps = randomFloats<float>(count, 2), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        float sum = out[i];
        for (int k = 0; k < count; k++) sum += taps[k] * in[i + k];
        out[i] = sum;
    });
}

void normalise(Sizes s) {
    int n = s[0], cols = s[1];
    float *in = randomFloats<float>(n * cols, 1), *out = zeros<float>(n * cols);
    measureLine(n, out, n * cols, [=] __device__(int i) {
        const float *row = in + i * cols;
        float sum = 0, squares = 0;
        for (int k = 0; k < cols; k++) sum += row[k], squares += row[k] * row[k];
        float mean = sum / cols, scale = 1 / sqrtf(squares / cols - mean * mean + 0.001f);
        for (int k = 0; k < cols; k++) out[i * cols + k] = (row[k] - mean) * scale;
    });
}

void pool(Sizes s) {
    int n = s[0];
    float *in = randomFloats<float>(4 * n * n, 1), *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        int at = 2 * y * 2 * n + 2 * x;
        out[y * n + x] = fmaxf(fmaxf(in[at], in[at + 1]), fmaxf(in[at + 2 * n], in[at + 2 * n + 1]));
    });
}
