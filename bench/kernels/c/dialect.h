// The twins for the CPU are written once, in what ISPC and C with OpenMP have in common.
// Each takes a range of items, or of rows, and the harness spreads ranges over threads.
#ifdef ISPC
#define TWIN export void
#define EACH(i, lo, hi) foreach (i = lo ... hi)
#define IN(type, name) const uniform type name[]
#define OUT(type, name) uniform type name[]
#define sqrtf sqrt
#define rsqrtf rsqrt
#define fabsf abs
#define sinf sin
#define cosf cos
typedef unsigned int8 uint8_t;
typedef unsigned int64 uint64_t;
#else
#include <stdint.h>
#define uniform
#define TWIN void
#define EACH(i, lo, hi) _Pragma("omp simd") for (int i = lo; i < hi; i++)
#define IN(type, name) const type *restrict name
#define OUT(type, name) type *restrict name
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define rsqrtf(x) (1 / sqrtf(x))
// Without -ffast-math, math.h hides glibc's vector functions, which are within 4 ULP as Sickle's are.
#define VECTOR __attribute__((simd("notinbranch"), const))
VECTOR float erff(float), expf(float), logf(float), sinf(float), cosf(float);
VECTOR double erf(double), exp(double), log(double);
float sqrtf(float), fabsf(float);
double sqrt(double);
#endif

#define RANGE uniform int lo, uniform int hi
