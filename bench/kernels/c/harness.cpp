// Gives the CPU twins their data, spreads them over threads and times them.
// Its arguments and output are as twins.h says, with no limits and no block.
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <vector>

#include "../../work/twins.h"

extern "C" {
void streamCopy(int, int, double *, double *);
void streamMul(int, int, double *, double *, double);
void streamAdd(int, int, double *, double *, double *);
void streamTriad(int, int, double *, double *, double *, double);
void saxpy(int, int, float *, float *, float);
void invert(int, int, uint8_t *, uint8_t *);
void matmul(int, int, float *, float *, float *, int);
void convolution(int, int, float *, float *, float *, int, int);
void stencil(int, int, float *, float *, int);
void nbody(int, int, float *, float *, float *, float *, int);
void mandelbrot(int, int, int *, int, int);
void spmv(int, int, float *, int *, int *, float *, float *);
void hashModulo(int, int, uint64_t *, uint64_t *, uint64_t);
void score(int, int, float *, float *, int, float *, int, float *, float *, int);
// Only the C build has these.
__attribute__((weak)) void blackScholes32(int, int, float *, float *, float *, float *, float *);
__attribute__((weak)) void blackScholes64(int, int, double *, double *, double *, double *, double *);
}

template <class T, class F> T *generate(int n, F element) {
    T *p = static_cast<T *>(aligned_alloc(4096, (n * sizeof(T) + 4095) / 4096 * 4096));
    allocations.push_back(p);
#pragma omp parallel for
    for (int i = 0; i < n; i++) p[i] = element(i);
    return p;
}

template <class T> T *zeros(int n) {
    return generate<T>(n, [](int) { return 0; });
}

template <class T> T *floats(int n, int stream, T low = 0, T width = 1) {
    return generate<T>(n, [=](int i) { return low + width * unit(stream, i); });
}

template <class T> T *ints(int n, int stream) {
    return generate<T>(n, [=](int i) { return randomBits(stream, i); });
}

// seconds reads the clock that ../../cputime.go does.
double seconds() {
    const char *byCPU = getenv("BENCH_CPU_TIME");
    return byCPU && *byCPU ? double(clock()) / CLOCKS_PER_SEC : omp_get_wtime();
}

// measure times a twin over a range that is cut at multiples of grain, and prints its line.
// Each of its outputs has that length.
template <class T, class... Args>
void measure(int range, int grain, int length, std::vector<T *> outputs, void (*twin)(int, int, Args...), Args... args) {
    int piece = std::max(range / (16 * omp_get_max_threads()) / grain, 1) * grain;
    auto milliseconds = [&] {
        double start = seconds();
#pragma omp parallel for schedule(dynamic)
        for (int lo = 0; lo < range; lo += piece) twin(lo, std::min(lo + piece, range), args...);
        return 1e3 * (seconds() - start);
    };
    double once = milliseconds();
    std::vector<double> samples;
    for (T *p : outputs) {
        for (int i = 0; i < std::min(length, sampleCount); i++) samples.push_back(p[sampleIndex(i, length)]);
    }
    std::vector<double> times(int(std::clamp(100 / once, 3.0, 21.0)) | 1);
    for (double &time : times) time = milliseconds();
    std::sort(times.begin(), times.end());
    printf("- %.6f", times[times.size() / 2]);
    for (double x : samples) printf(" %.17g", x);
    printf("\n");
}

constexpr int items = 64, rows = 1; // grains

// elementwise measures a twin that has an item for each element of its one output.
template <class T, class... Args> void elementwise(int n, void (*twin)(int, int, T *, Args...), T *out, Args... args) {
    measure<T>(n, items, n, {out}, twin, out, args...);
}

template <class T> void blackScholes(int n, void (*twin)(int, int, T *, T *, T *, T *, T *)) {
    T *call = zeros<T>(n), *put = zeros<T>(n);
    measure<T>(n, items, n, {call, put}, twin, call, put, floats<T>(n, 1, 8, 32), floats<T>(n, 2, 4, 64), floats<T>(n, 3, 0.25, 8));
}

void runBude(Sizes s) {
    int proteinAtoms = s[0], ligandAtoms = s[1], types = s[2], n = s[3];
    size_t words = 4 * (proteinAtoms + ligandAtoms + types) + 6 * n;
    float *protein = zeros<float>(words), *ligand = protein + 4 * proteinAtoms, *forceField = ligand + 4 * ligandAtoms;
    FILE *file = fopen("bude.in", "rb");
    if (file == nullptr || fread(protein, 4, words, file) != words) {
        perror("bude.in");
        exit(1);
    }
    fclose(file);
    elementwise(n, score, zeros<float>(n), protein, proteinAtoms, ligand, ligandAtoms, forceField, forceField + 4 * types, n);
}

void runSpmv(Sizes s) {
    int n = s[0], perRow = s[1], band = s[2], entries = perRow * (n + 1);
    int *starts = generate<int>(n + 1, [=](int r) { return r * perRow + randomBits(1, r) % perRow; });
    int *columns = generate<int>(entries, [=](int j) { return (j / perRow + randomBits(2, j) % band) % n; });
    elementwise(n, spmv, zeros<float>(n), starts, columns, floats<float>(entries, 3), floats<float>(n, 4));
}

void runNbody(Sizes s) {
    int n = s[0];
    float *bodies = generate<float>(4 * n, [](int i) { return unit(1 + i % 4, i / 4) / (i % 4 == 3 ? 1024 : 1); });
    float *ax = zeros<float>(n), *ay = zeros<float>(n), *az = zeros<float>(n);
    measure<float>(n, items, n, {ax, ay, az}, nbody, ax, ay, az, bodies, n);
}

// byRows measures a twin whose range is the rows, of n elements each, of its one output.
template <class T, class... Args> void byRows(int count, int n, void (*twin)(int, int, T *, Args...), Args... args) {
    T *out = zeros<T>(count * n);
    measure<T>(count, rows, count * n, {out}, twin, out, args...);
}

void runConvolution(Sizes s) {
    int n = s[0], radius = s[1], stride = n + 2 * radius, side = 2 * radius + 1;
    byRows(n, n, convolution, floats<float>(stride * stride, 1), floats<float>(side * side, 2), n, radius);
}

const Twins twins = {
    {"copy", [](Sizes s) { elementwise(s[0], streamCopy, zeros<double>(s[0]), floats<double>(s[0], 1)); }},
    {"mul", [](Sizes s) { elementwise(s[0], streamMul, zeros<double>(s[0]), floats<double>(s[0], 1), 0.4); }},
    {"add", [](Sizes s) { elementwise(s[0], streamAdd, zeros<double>(s[0]), floats<double>(s[0], 1), floats<double>(s[0], 2)); }},
    {"triad", [](Sizes s) { elementwise(s[0], streamTriad, zeros<double>(s[0]), floats<double>(s[0], 1), floats<double>(s[0], 2), 0.4); }},
    {"saxpy", [](Sizes s) { elementwise(s[0], saxpy, floats<float>(s[0], 2), floats<float>(s[0], 1), 0.4f); }},
    {"invert", [](Sizes s) { elementwise(s[0], invert, zeros<uint8_t>(s[0]), ints<uint8_t>(s[0], 1)); }},
    {"matmul", [](Sizes s) { byRows(s[0], s[0], matmul, floats<float>(s[0] * s[0], 1), floats<float>(s[0] * s[0], 2), int(s[0])); }},
    {"convolution", runConvolution},
    {"stencil", [](Sizes s) { byRows(s[0] * s[0], s[0], stencil, floats<float>(s[0] * s[0] * s[0], 1), int(s[0])); }},
    {"nbody", runNbody},
    {"black-scholes32", [](Sizes s) { blackScholes(s[0], blackScholes32); }},
    {"black-scholes64", [](Sizes s) { blackScholes(s[0], blackScholes64); }},
    {"mandelbrot", [](Sizes s) { byRows(s[0], s[0], mandelbrot, int(s[0]), int(s[1])); }},
    {"spmv", runSpmv},
    {"hash", [](Sizes s) { elementwise(s[0], hashModulo, zeros<uint64_t>(s[0]), ints<uint64_t>(s[0], 1), uint64_t(s[1])); }},
    {"bude", runBude},
};

int main(int argc, char **argv) {
    omp_set_num_threads(atoi(argv[1])); // in the place of a device's ordinal
    printf("0 0 0\n");
    runArguments(argc, argv, twins, free);
}
