// The twins of discrete.go.

void binarySearch(Sizes s) {
    int n = s[0], count = n / 16, *found = zeros<int>(n);
    uint32_t *sorted = generate<uint32_t>(count, [] __device__(int i) { return i * 4096u + randomBits(1, i) % 4096; });
    uint32_t *keys = randomInts<uint32_t>(n, 2);
    measureLine(n, found, n, [=] __device__(int i) {
        int low = 0, high = count;
        while (low < high) {
            if (int middle = (low + high) / 2; sorted[middle] < keys[i]) low = middle + 1;
            else high = middle;
        }
        found[i] = low;
    });
}

void bitonic(Sizes s) {
    int n = s[0], distance = s[1], run = s[2];
    uint32_t *keys = randomInts<uint32_t>(n, 1);
    measureLine(n, keys, n, [=] __device__(int i) {
        if (int partner = i ^ distance; partner > i && (keys[i] > keys[partner]) == ((i & run) == 0)) {
            uint32_t own = keys[i];
            keys[i] = keys[partner], keys[partner] = own;
        }
    });
}

void scatter(Sizes s) {
    int n = s[0], bins = n / 256;
    uint32_t *keys = randomInts<uint32_t>(n, 1), *counts = zeros<uint32_t>(bins);
    measureLine(n, counts, bins, [=] __device__(int i) { atomicAdd(&counts[keys[i] % bins], 1); });
}

void pageRank(Sizes s) {
    constexpr int perNode = 8;
    int n = s[0], *starts = generate<int>(n + 1, [] __device__(int i) { return i * perNode + randomBits(1, i) % perNode; });
    int *sources = randomBelow<int>(perNode * (n + 1), 2, n);
    float *ranks = randomFloats<float>(n, 3), *next = zeros<float>(n);
    measureLine(n, next, n, [=] __device__(int i) {
        float sum = 0;
        for (int j = starts[i]; j < starts[i + 1]; j++) sum += ranks[sources[j]];
        next[i] = 0.15f + 0.85f * sum / perNode;
    });
}

void match(Sizes s) {
    int n = s[0], length = 40;
    uint8_t *text = randomBelow<uint8_t>(n + length, 1, 4), *pattern = randomBelow<uint8_t>(length, 2, 4), *lengths = zeros<uint8_t>(n);
    measureLine(n, lengths, n, [=] __device__(int i) {
        int k = 0;
        while (k < length && text[i + k] == pattern[k]) k++;
        lengths[i] = k;
    });
}

void editDistance(Sizes s) {
    constexpr int longest = 64;
    int n = s[0], length = s[1], *distances = zeros<int>(n);
    uint8_t *as = randomBelow<uint8_t>(n * length, 1, 4), *bs = randomBelow<uint8_t>(n * length, 2, 4);
    measureLine(n, distances, n, [=] __device__(int i) {
        const uint8_t *a = as + i * length, *b = bs + i * length;
        int row[longest + 1];
        for (int j = 0; j <= length; j++) row[j] = j;
        for (int k = 0; k < length; k++) {
            int diagonal = row[0]++;
            for (int j = 0; j < length; j++) {
                int above = row[j + 1];
                row[j + 1] = min(diagonal + (a[k] != b[j]), min(row[j], above) + 1);
                diagonal = above;
            }
        }
        distances[i] = row[length];
    });
}

void collatz(Sizes s) {
    int n = s[0], *lengths = zeros<int>(n);
    measureLine(n, lengths, n, [=] __device__(int i) {
        int steps = 0;
        for (long long x = i + 1; x != 1; steps++) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
        lengths[i] = steps;
    });
}

__device__ uint32_t right(uint32_t x, int by) { return x >> by | x << (32 - by); }

void sha256Rounds(Sizes s) {
    int n = s[0];
    uint32_t *k = randomInts<uint32_t>(64, 1), *digests = zeros<uint32_t>(n);
    measureLine(n, digests, n, [=] __device__(int i) {
        uint32_t m[64], a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
        for (int t = 0; t < 16; t++) m[t] = uint32_t(i) * (2 * t + 1);
#pragma unroll
        for (int t = 16; t < 64; t++) {
            uint32_t x = m[t - 15], y = m[t - 2];
            m[t] = m[t - 16] + (right(x, 7) ^ right(x, 18) ^ x >> 3) + m[t - 7] + (right(y, 17) ^ right(y, 19) ^ y >> 10);
        }
#pragma unroll
        for (int t = 0; t < 64; t++) {
            uint32_t t1 = h + (right(e, 6) ^ right(e, 11) ^ right(e, 25)) + ((e & f) ^ (~e & g)) + k[t] + m[t];
            uint32_t t2 = (right(a, 2) ^ right(a, 13) ^ right(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
            h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
        }
        digests[i] = a ^ b ^ c ^ d ^ e ^ f ^ g ^ h;
    });
}

void tally(Sizes s) {
    uint8_t *data = randomInts<uint8_t>(s[0], 1);
    uint32_t *counts = zeros<uint32_t>(256);
    measureLine(s[0], counts, 256, [=] __device__(int i) { atomicAdd(&counts[data[i]], 1); });
}

void darts(Sizes s) {
    auto *hits = zeros<unsigned long long>(1);
    measureLine(s[0], hits, 1, [=] __device__(int i) {
        if (uint32_t x = randomBits(1, i) >> 17, y = randomBits(2, i) >> 17; x * x + y * y < 1 << 30) atomicAdd(hits, 1);
    });
}

void checksums(Sizes s) {
    int n = s[0], length = s[1];
    uint8_t *data = randomInts<uint8_t>(n * length, 1);
    uint32_t *table = randomInts<uint32_t>(256, 2), *sums = zeros<uint32_t>(n);
    measureLine(n, sums, n, [=] __device__(int i) {
        uint32_t crc = ~0u;
        for (int k = 0; k < length; k++) crc = table[uint8_t(crc) ^ data[i * length + k]] ^ crc >> 8;
        sums[i] = ~crc;
    });
}

void probe(Sizes s) {
    int n = s[0], count = n / 4, *found = zeros<int>(n);
    uint32_t *slots = generate<uint32_t>(count, [] __device__(int i) { return randomBits(1, i) % 2 * (randomBits(2, i) % 64 + 1); });
    uint32_t *keys = randomInts<uint32_t>(n, 3);
    measureLine(n, found, n, [=] __device__(int i) {
        int at = keys[i] % count;
        while (slots[at] != 0 && slots[at] != keys[i] % 64) at = (at + 1) % count;
        found[i] = slots[at] != 0 ? at : -1;
    });
}
