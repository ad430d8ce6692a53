// The workloads' twins, as plain as those in kernels.cu. Most are a device
// lambda, which nvcc inlines into a kernel that gives each item a thread.
#include "harness.cuh"

#include <cfloat>

template <class F> __global__ void line(int n, F body) {
    if (int i = threadX(); i < n) body(i);
}

template <class F> __global__ void grid(int nx, int ny, F body) {
    if (int x = threadX(), y = threadY(); x < nx && y < ny) body(x, y);
}

// These time a body, and sample the first count elements of out.
template <class T, class F> void measureLine(int n, T *out, int count, F body) {
    measure<T>(lines, [&](dim3 k) { line<<<cover(k, n), k>>>(n, body); }, count, {out});
}

template <class T, class F> void measureGrid(int n, T *out, int count, F body) {
    measure<T>(rectangles, [&](dim3 k) { grid<<<cover(k, n, n), k>>>(n, n, body); }, count, {out});
}

template <class T> T *randomBelow(int n, int stream, uint32_t limit) {
    return generate<T>(n, [=] __device__(int i) { return randomBits(stream, i) % limit; });
}

#include "discrete.cuh"
#include "groups.cuh"
#include "learning.cuh"
#include "matrices.cuh"
#include "physics.cuh"
#include "pictures.cuh"
#include "simulations.cuh"

int main(int argc, char **argv) {
    return runTwins(argc, argv, {
        {"transpose", transpose}, {"transpose-tiled", transposeTiled}, {"sepia", sepia}, {"grey", grey},
        {"sobel", sobel}, {"median", median}, {"blur", blur}, {"enlarge", enlarge}, {"life", life}, {"heat", heat},
        {"lattice", lattice}, {"shortest-paths", shortestPaths}, {"matvec", matvec}, {"matmul64", matmul64},
        {"matmul-rows", matmulRows}, {"tree-sum", treeSum}, {"softmax", softmax}, {"gelu", gelu}, {"layer", layer},
        {"kmeans", kmeans}, {"embedding", embedding}, {"butterflies", butterflies}, {"particles", particles},
        {"lennard-jones", lennardJones}, {"spheres", spheres}, {"monte-carlo", monteCarlo},
        {"binary-search", binarySearch}, {"bitonic", bitonic}, {"scatter", scatter}, {"page-rank", pageRank},
        {"match", match}, {"edit-distance", editDistance}, {"collatz", collatz}, {"sha256", sha256Rounds},
        {"wave", wave}, {"relax", relax}, {"soften", soften}, {"rotate", rotate}, {"gamma", gammaTable}, {"fir", fir},
        {"column-sums", columnSums}, {"normalise", normalise}, {"distances", distances}, {"pool", pool},
        {"group-scan", groupScan}, {"transform", transform}, {"julia", julia}, {"pendulums", pendulums},
        {"tally", tally}, {"darts", darts}, {"checksums", checksums}, {"probe", probe},
    });
}
