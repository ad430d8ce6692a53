// The twins of dynamic.go.
#include "../work/lambdas.cuh"

struct alignas(16) Span {
    int low, high, left, right;
};

void treeSearch(Sizes s) {
    int n = s[0], depth = s[1], margin = s[2];
    Span *tree = generate<Span>((2 << depth) - 1, [=] __device__(int k) {
        int level = 31 - __clz(k + 1), width = 1 << (depth - level), place = k + 1 - (1 << level);
        bool leaf = level == depth;
        return Span{place * width - margin, (place + 1) * width + margin, leaf ? 0 : 2 * k + 1, leaf ? 0 : 2 * k + 2};
    });
    int *x = randomBelow<int>(n, 1, 1 << depth);
    float *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        int stack[32], waiting = 0, node = 0, count = 0, at = x[i];
        for (;;) {
            Span span = tree[node];
            bool holds = at >= span.low && at < span.high;
            if (holds && span.left) {
                stack[waiting++] = span.right;
                node = span.left;
                continue;
            }
            count += holds;
            if (!waiting) break;
            node = stack[--waiting];
        }
        out[i] = count;
    });
}

void localArray(Sizes s) {
    int n = s[0];
    uint8_t *lengths = generate<uint8_t>(n, [] __device__(int) { return 100; });
    float *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        uint8_t scratch[100];
        uint32_t length = lengths[i], seed = randomBits(1, i), sum = 0;
        for (int k = 0; k < length; k++) scratch[k] = seed >> (k & 15);
        for (int k = 0; k < 16; k++) sum = 3 * sum + scratch[(sum + seed) % length];
        out[i] = sum & 0xffff;
    });
}

int main(int argc, char **argv) {
    return runTwins(argc, argv, {{"tree-search", treeSearch}, {"allocate", localArray}, {"local-array", localArray}});
}
