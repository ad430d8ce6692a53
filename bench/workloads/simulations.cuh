// The twins of simulations.go.

void life(Sizes s) {
    int n = s[0];
    uint8_t *cells = randomBelow<uint8_t>(n * n, 1, 2), *next = zeros<uint8_t>(n * n);
    measureGrid(n, next, n * n, [=] __device__(int x, int y) {
        int alive = 0;
        for (int dy = -1; dy <= 1; dy++) {
            for (int dx = -1; dx <= 1; dx++) {
                if (dx != 0 || dy != 0) alive += cells[(y + dy + n) % n * n + (x + dx + n) % n];
            }
        }
        next[y * n + x] = alive == 3 || (alive == 2 && cells[y * n + x] == 1);
    });
}

void heat(Sizes s) {
    int n = s[0];
    float *u = randomFloats<float>(n * n, 1), *next = zeros<float>(n * n);
    measureLine(n * n, next, n * n, [=] __device__(int i) {
        if (int x = i % n, y = i / n; x > 0 && x < n - 1 && y > 0 && y < n - 1) {
            next[i] = u[i] + 0.2f * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i]);
        }
    });
}

__constant__ int latticeX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, latticeY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant__ float latticeWeight[9] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};

void lattice(Sizes s) {
    int n = s[0];
    float *in = randomFloats<float>(9 * n * n, 1), *out = zeros<float>(9 * n * n);
    measureGrid(n, out, 9 * n * n, [=] __device__(int x, int y) {
        float f[9], density = 0, ux = 0, uy = 0;
        for (int k = 0; k < 9; k++) {
            f[k] = in[(k * n + (y - latticeY[k] + n) % n) * n + (x - latticeX[k] + n) % n];
            density += f[k], ux += f[k] * latticeX[k], uy += f[k] * latticeY[k];
        }
        ux /= density, uy /= density;
        for (int k = 0; k < 9; k++) {
            float along = ux * latticeX[k] + uy * latticeY[k];
            float settled = latticeWeight[k] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy));
            out[(k * n + y) * n + x] = f[k] + 1.2f * (settled - f[k]);
        }
    });
}

void wave(Sizes s) {
    int n = s[0];
    double *past = randomFloats<double>(n * n, 1), *now = randomFloats<double>(n * n, 2), *next = zeros<double>(n * n);
    measureGrid(n - 2, next, n * n, [=] __device__(int x, int y) {
        int i = (y + 1) * n + x + 1;
        next[i] = 2 * now[i] - past[i] + 0.25 * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n] - 4 * now[i]);
    });
}

__global__ void jacobi(double *next, const double *u, int n) {
    int x = threadX(), y = threadY(), z = threadZ(), i = (z * n + y) * n + x;
    if (x >= n || y >= n) return;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) next[i] = u[i];
    else next[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / 6;
}

void relax(Sizes s) {
    int n = s[0], cells = n * n * n;
    double *u = randomFloats<double>(cells, 1), *next = zeros<double>(cells);
    measure<double>(rectangles, [&](dim3 k) { jacobi<<<cover(k, n, n, n), k>>>(next, u, n); }, cells, {next});
}
