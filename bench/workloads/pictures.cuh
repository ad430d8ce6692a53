// The twins of pictures.go.

void sepia(Sizes s) {
    int n = s[0];
    uint8_t *in = randomInts<uint8_t>(3 * n, 1), *out = zeros<uint8_t>(3 * n);
    measureLine(n, out, 3 * n, [=] __device__(int i) {
        int r = in[3 * i], g = in[3 * i + 1], b = in[3 * i + 2];
        out[3 * i] = min(255, (393 * r + 769 * g + 189 * b) / 1000);
        out[3 * i + 1] = min(255, (349 * r + 686 * g + 168 * b) / 1000);
        out[3 * i + 2] = min(255, (272 * r + 534 * g + 131 * b) / 1000);
    });
}

void grey(Sizes s) {
    int n = s[0];
    uchar4 *in = (uchar4 *)randomInts<uint32_t>(n * n, 1);
    uint8_t *out = zeros<uint8_t>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        uchar4 c = in[y * n + x];
        out[y * n + x] = 0.299f * c.x + 0.587f * c.y + 0.114f * c.z;
    });
}

void sobel(Sizes s) {
    int n = s[0];
    uint8_t *in = randomInts<uint8_t>(n * n, 1), *out = zeros<uint8_t>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
            out[y * n + x] = 0;
            return;
        }
        auto at = [&](int dx, int dy) -> int { return in[(y + dy) * n + x + dx]; };
        int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
        int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
        out[y * n + x] = min(255, abs(gx) + abs(gy));
    });
}

void median(Sizes s) {
    int n = s[0];
    uint8_t *in = randomInts<uint8_t>(n * n, 1), *out = zeros<uint8_t>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        int near[9];
        for (int k = 0; k < 9; k++) near[k] = in[min(max(y + k / 3 - 1, 0), n - 1) * n + min(max(x + k % 3 - 1, 0), n - 1)];
        for (int i = 0; i < 5; i++) {
            for (int j = i + 1; j < 9; j++) {
                if (int first = near[i]; near[j] < first) near[i] = near[j], near[j] = first;
            }
        }
        out[y * n + x] = near[4];
    });
}

void blur(Sizes s) {
    int n = s[0], taps = 21;
    float *in = randomFloats<float>(n * n, 1), *weights = randomFloats<float>(taps, 2), *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        float sum = 0;
        for (int k = 0; k < taps; k++) {
            if (int from = x + k - taps / 2; from >= 0 && from < n) sum += weights[k] * in[y * n + from];
        }
        out[y * n + x] = sum;
    });
}

void enlarge(Sizes s) {
    int n = s[0], m = n * 3 / 4;
    float scale = 0.75, *in = randomFloats<float>(m * m, 1), *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        float fx = x * scale, fy = y * scale;
        int x0 = fx, y0 = fy, x1 = min(x0 + 1, m - 1), y1 = min(y0 + 1, m - 1);
        float tx = fx - x0, ty = fy - y0;
        float top = in[y0 * m + x0] * (1 - tx) + in[y0 * m + x1] * tx;
        float bottom = in[y1 * m + x0] * (1 - tx) + in[y1 * m + x1] * tx;
        out[y * n + x] = top * (1 - ty) + bottom * ty;
    });
}

void soften(Sizes s) {
    int n = s[0];
    uchar4 *in = (uchar4 *)randomInts<uint8_t>(4 * n * n, 1), *out = zeros<uchar4>(n * n);
    measureGrid(n, (uint8_t *)out, 4 * n * n, [=] __device__(int x, int y) {
        int r = 0, g = 0, b = 0;
        for (int v = y - 1; v <= y + 1; v++) {
            for (int u = x - 1; u <= x + 1; u++) {
                if (u < 0 || u >= n || v < 0 || v >= n) continue;
                uchar4 c = in[v * n + u];
                r += c.x, g += c.y, b += c.z;
            }
        }
        out[y * n + x] = make_uchar4(r / 9, g / 9, b / 9, 255);
    });
}

void rotate(Sizes s) {
    int n = s[0];
    float sin = 0.5, cos = 0.875, *in = randomFloats<float>(n * n, 1), *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        float dx = x - n / 2, dy = y - n / 2;
        int u = n / 2 + int(cos * dx - sin * dy), v = n / 2 + int(sin * dx + cos * dy);
        out[y * n + x] = u >= 0 && u < n && v >= 0 && v < n ? in[v * n + u] : 0;
    });
}

void gammaTable(Sizes s) {
    int n = s[0];
    uint8_t *in = randomInts<uint8_t>(n, 1), *table = randomInts<uint8_t>(256, 2), *out = zeros<uint8_t>(n);
    measureLine(n, out, n, [=] __device__(int i) { out[i] = table[in[i]]; });
}
