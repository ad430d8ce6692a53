// What the programs need of MLIR's runner utilities, which would bring libLLVM into the process.
#include <stdio.h>

void printI64(long long x) { printf("%lld", x); }
void printF32(float x) { printf("%g", x); }
void printNewline(void) { putchar('\n'); }
