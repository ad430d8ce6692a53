// The twin of examples/bude/docking: the same formula, one pose a thread.
#include "../work/harness.cuh"

struct Atom {
    float x, y, z;
    int type;
};

struct Params {
    int bond;
    float radius, hydrophobicity, charge;
};

constexpr int bondAttracts = 69, bondLongRange = 70;

__device__ float pairEnergy(Params l, Params p, float distance) {
    float radius = l.radius + p.radius, gap = distance - radius, energy = 0;
    if (gap < 0) {
        energy += 76 * (1 - distance / radius);
        gap = 0;
    }

    float reach = l.bond == bondLongRange && p.bond == bondLongRange ? 4 : 2;
    if (gap < reach) {
        float charge = l.charge * p.charge * (1 - gap / reach);
        if (l.bond == bondAttracts || p.bond == bondAttracts) charge = -fabsf(charge);
        energy += 45 * charge;
    }

    float hl = l.hydrophobicity, hp = p.hydrophobicity;
    if (hp != 0 && (hl < 0 || hp < 0)) {
        reach = 1;
        if (hl < 0 && hp < 0) reach = 5.5f;
        else if (hl > 0) hp = -hp;
        else if (hp > 0) hl = -hl;
        if (gap < reach) energy += (hp + hl) * (1 - gap / reach);
    }
    return energy;
}

// poses holds n of each angle, then n of each shift.
__global__ void score(float *energies, const Atom *protein, int proteinAtoms, const Atom *ligand, int ligandAtoms,
                      const Params *forceField, const float *poses, int n) {
    int pose = threadX();
    if (pose >= n) return;
    float sx, cx, sy, cy, sz, cz;
    sincosf(poses[pose], &sx, &cx);
    sincosf(poses[n + pose], &sy, &cy);
    sincosf(poses[2 * n + pose], &sz, &cz);
    float tx = poses[3 * n + pose], ty = poses[4 * n + pose], tz = poses[5 * n + pose];

    float total = 0;
    for (int i = 0; i < ligandAtoms; i++) {
        Atom l = ligand[i];
        float x = tx + l.x * (cy * cz) + l.y * (sx * sy * cz - cx * sz) + l.z * (cx * sy * cz + sx * sz);
        float y = ty + l.x * (cy * sz) + l.y * (sx * sy * sz + cx * cz) + l.z * (cx * sy * sz - sx * cz);
        float z = tz - l.x * sy + l.y * (sx * cy) + l.z * (cx * cy);
        Params params = forceField[l.type];
        for (int j = 0; j < proteinAtoms; j++) {
            Atom p = protein[j];
            float dx = x - p.x, dy = y - p.y, dz = z - p.z;
            total += pairEnergy(params, forceField[p.type], sqrtf(dx * dx + dy * dy + dz * dz));
        }
    }
    energies[pose] = total / 2;
}

template <class T> T *load(FILE *file, size_t n) {
    std::vector<T> records(n);
    CHECK(fread(records.data(), sizeof(T), n, file) != n);
    T *p = zeros<T>(n);
    CHECK(cudaMemcpy(p, records.data(), n * sizeof(T), cudaMemcpyHostToDevice));
    return p;
}

void runBude(Sizes s) {
    int proteinAtoms = s[0], ligandAtoms = s[1], types = s[2], n = s[3];
    FILE *file = fopen("bude.in", "rb");
    CHECK(file == nullptr);
    Atom *protein = load<Atom>(file, proteinAtoms), *ligand = load<Atom>(file, ligandAtoms);
    Params *forceField = load<Params>(file, types);
    float *poses = load<float>(file, 6 * n), *energies = zeros<float>(n);
    fclose(file);
    auto launch = [&](dim3 k) {
        score<<<cover(k, n), k>>>(energies, protein, proteinAtoms, ligand, ligandAtoms, forceField, poses, n);
    };
    measure<float>({32, 64, 128, 256, 512}, launch, n, {energies});
}

int main(int argc, char **argv) { return runTwins(argc, argv, {{"bude", runBude}}); }
