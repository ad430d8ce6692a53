// The workloads' twins, as plain as those in kernels.cu.
#include "../work/lambdas.cuh"

#include <cfloat>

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
