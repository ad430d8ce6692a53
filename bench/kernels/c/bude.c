// The twin of examples/bude/docking: the same formula, one pose a lane. It is built with fast math.
#include "dialect.h"

struct Atom {
    float x, y, z;
    int type;
};

struct Params {
    int bond;
    float radius, hydrophobicity, charge;
};

#ifndef ISPC
typedef struct Atom Atom;
typedef struct Params Params;
#endif

enum Bond { bondAttracts = 69, bondLongRange = 70 };

static inline float pairEnergy(uniform Params l, uniform Params p, float distance) {
    uniform float radius = l.radius + p.radius;
    float gap = distance - radius, energy = 0;
    if (gap < 0) {
        energy += 76 * (1 - distance * (1 / radius));
        gap = 0;
    }

    uniform float reach = l.bond == bondLongRange && p.bond == bondLongRange ? 4 : 2;
    if (gap < reach) {
        float charge = l.charge * p.charge * (1 - gap * (1 / reach));
        if (l.bond == bondAttracts || p.bond == bondAttracts) charge = -fabsf(charge);
        energy += 45 * charge;
    }

    uniform float hl = l.hydrophobicity, hp = p.hydrophobicity;
    if (hp != 0 && (hl < 0 || hp < 0)) {
        reach = 1;
        if (hl < 0 && hp < 0) reach = 5.5f;
        else if (hl > 0) hp = -hp;
        else if (hp > 0) hl = -hl;
        if (gap < reach) energy += (hp + hl) * (1 - gap * (1 / reach));
    }
    return energy;
}

// poses holds n of each angle, then n of each shift.
TWIN score(RANGE, OUT(float, energies), IN(Atom, protein), uniform int proteinAtoms, IN(Atom, ligand),
           uniform int ligandAtoms, IN(Params, forceField), IN(float, poses), uniform int n) {
    EACH(pose, lo, hi) {
        float sx = sinf(poses[pose]), sy = sinf(poses[n + pose]), sz = sinf(poses[2 * n + pose]);
        float cx = cosf(poses[pose]), cy = cosf(poses[n + pose]), cz = cosf(poses[2 * n + pose]);
        float tx = poses[3 * n + pose], ty = poses[4 * n + pose], tz = poses[5 * n + pose];

        float total = 0;
        for (uniform int i = 0; i < ligandAtoms; i++) {
            uniform Atom l = ligand[i];
            float x = tx + l.x * (cy * cz) + l.y * (sx * sy * cz - cx * sz) + l.z * (cx * sy * cz + sx * sz);
            float y = ty + l.x * (cy * sz) + l.y * (sx * sy * sz + cx * cz) + l.z * (cx * sy * sz - sx * cz);
            float z = tz - l.x * sy + l.y * (sx * cy) + l.z * (cx * cy);
            uniform Params params = forceField[l.type];
            for (uniform int j = 0; j < proteinAtoms; j++) {
                uniform Atom p = protein[j];
                float dx = x - p.x, dy = y - p.y, dz = z - p.z;
                total += pairEnergy(params, forceField[p.type], sqrtf(dx * dx + dy * dy + dz * dz));
            }
        }
        energies[pose] = total / 2;
    }
}
