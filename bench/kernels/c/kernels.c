#include "dialect.h"

TWIN streamCopy(RANGE, OUT(double, c), IN(double, a)) {
    EACH(i, lo, hi) { c[i] = a[i]; }
}

TWIN streamMul(RANGE, OUT(double, b), IN(double, c), uniform double scalar) {
    EACH(i, lo, hi) { b[i] = scalar * c[i]; }
}

TWIN streamAdd(RANGE, OUT(double, c), IN(double, a), IN(double, b)) {
    EACH(i, lo, hi) { c[i] = a[i] + b[i]; }
}

TWIN streamTriad(RANGE, OUT(double, a), IN(double, b), IN(double, c), uniform double scalar) {
    EACH(i, lo, hi) { a[i] = b[i] + scalar * c[i]; }
}

TWIN saxpy(RANGE, OUT(float, y), IN(float, x), uniform float a) {
    EACH(i, lo, hi) { y[i] += a * x[i]; }
}

TWIN invert(RANGE, OUT(uint8_t, out), IN(uint8_t, bytes)) {
    EACH(i, lo, hi) { out[i] = 255 - bytes[i]; }
}

TWIN matmul(RANGE, OUT(float, c), IN(float, a), IN(float, b), uniform int n) {
    for (uniform int row = lo; row < hi; row++) {
        EACH(col, 0, n) {
            float sum = 0;
            for (uniform int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
            c[row * n + col] = sum;
        }
    }
}

TWIN convolution(RANGE, OUT(float, out), IN(float, picture), IN(float, weights), uniform int n, uniform int radius) {
    uniform int side = 2 * radius + 1, stride = n + 2 * radius;
    for (uniform int y = lo; y < hi; y++) {
        EACH(x, 0, n) {
            float sum = 0;
            for (uniform int dy = 0; dy < side; dy++) {
                for (uniform int dx = 0; dx < side; dx++) sum += picture[(y + dy) * stride + x + dx] * weights[dy * side + dx];
            }
            out[y * n + x] = sum;
        }
    }
}

#define AT(x, y, z) cells[((z) * n + (y)) * n + (x)]

TWIN stencil(RANGE, OUT(float, out), IN(float, cells), uniform int n) {
    for (uniform int row = lo; row < hi; row++) {
        uniform int y = row % n, z = row / n;
        EACH(x, 0, n) {
            float around = AT(max(x - 1, 0), y, z) + AT(min(x + 1, n - 1), y, z) + AT(x, max(y - 1, 0), z) +
                           AT(x, min(y + 1, n - 1), z) + AT(x, y, max(z - 1, 0)) + AT(x, y, min(z + 1, n - 1));
            out[row * n + x] = 0.4f * AT(x, y, z) + 0.1f * around;
        }
    }
}

// A body is x, y, z and a mass.
TWIN nbody(RANGE, OUT(float, ax), OUT(float, ay), OUT(float, az), IN(float, bodies), uniform int n) {
    EACH(i, lo, hi) {
        float ownX = bodies[4 * i], ownY = bodies[4 * i + 1], ownZ = bodies[4 * i + 2], x = 0, y = 0, z = 0;
        for (uniform int j = 0; j < 4 * n; j += 4) {
            float dx = bodies[j] - ownX, dy = bodies[j + 1] - ownY, dz = bodies[j + 2] - ownZ;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = bodies[j + 3] * inverse * inverse * inverse;
            x += dx * pull;
            y += dy * pull;
            z += dz * pull;
        }
        ax[i] = x;
        ay[i] = y;
        az[i] = z;
    }
}

TWIN mandelbrot(RANGE, OUT(int, out), uniform int n, uniform int limit) {
    uniform float pixel = 3.0f / n;
    for (uniform int y = lo; y < hi; y++) {
        EACH(x, 0, n) {
            float cx = x * pixel - 2, cy = y * pixel - 1.5f, zx = 0, zy = 0;
            int steps = 0;
            for (; steps < limit && zx * zx + zy * zy <= 4; steps++) {
                float next = zx * zx - zy * zy + cx;
                zy = 2 * zx * zy + cy;
                zx = next;
            }
            out[y * n + x] = steps;
        }
    }
}

TWIN spmv(RANGE, OUT(float, y), IN(int, starts), IN(int, columns), IN(float, values), IN(float, x)) {
    EACH(row, lo, hi) {
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}

TWIN hashModulo(RANGE, OUT(uint64_t, slots), IN(uint64_t, keys), uniform uint64_t modulus) {
    EACH(i, lo, hi) {
        uint64_t h = keys[i] + 0x9e3779b97f4a7c15ull;
        h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ull;
        h = (h ^ h >> 27) * 0x94d049bb133111ebull;
        slots[i] = (h ^ h >> 31) % modulus;
    }
}

#ifndef ISPC // it has no erf

// f is the suffix of the type's math functions.
#define BLACK_SCHOLES(name, T, f)                                                             \
    TWIN name(RANGE, OUT(T, call), OUT(T, put), IN(T, spot), IN(T, strike), IN(T, years)) {   \
        const T rate = 0.02, volatility = 0.3, half = 0.5, rootHalf = 0.70710678118654752440; \
        EACH(i, lo, hi) {                                                                     \
            T s = spot[i], k = strike[i], t = years[i], spread = volatility * sqrt##f(t);     \
            T d = (log##f(s / k) + (rate + volatility * volatility / 2) * t) / spread;        \
            T discounted = k * exp##f(-rate * t);                                             \
            T price = s * (half + half * erf##f(d * rootHalf)) -                              \
                      discounted * (half + half * erf##f((d - spread) * rootHalf));           \
            call[i] = price;                                                                  \
            put[i] = price - s + discounted;                                                  \
        }                                                                                     \
    }

BLACK_SCHOLES(blackScholes32, float, f)
BLACK_SCHOLES(blackScholes64, double, )

#endif
