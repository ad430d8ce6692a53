// The twins of physics.go.

struct Vec3 {
    float x, y, z;
    __device__ Vec3 operator+(Vec3 b) const { return {x + b.x, y + b.y, z + b.z}; }
    __device__ Vec3 operator-(Vec3 b) const { return {x - b.x, y - b.y, z - b.z}; }
    __device__ Vec3 operator*(float k) const { return {x * k, y * k, z * k}; }
    __device__ float dot(Vec3 b) const { return x * b.x + y * b.y + z * b.z; }
};

struct Particle {
    Vec3 position, velocity;
    float mass;
};

void particles(Sizes s) {
    int n = s[0];
    Particle *all = (Particle *)randomFloats<float>(7 * n, 1);
    measureLine(n, (float *)all, 7 * n, [=] __device__(int i) {
        Particle &p = all[i];
        p.velocity = p.velocity + (Vec3{0, -9.8f, 0} - p.velocity * (0.1f / (1 + p.mass))) * 0.01f;
        p.position = p.position + p.velocity * 0.01f;
        if (p.position.y < 0) p.position.y = -p.position.y, p.velocity.y = -p.velocity.y;
    });
}

void lennardJones(Sizes s) {
    constexpr int listed = 64, reach = 512;
    int n = s[0], *neighbours = generate<int>(listed * n, [=] __device__(int j) { return (j % n + randomBits(2, j) % reach) % n; });
    Vec3 *atoms = (Vec3 *)randomFloats<float>(3 * n, 1), *forces = zeros<Vec3>(n);
    measureLine(n, (float *)forces, 3 * n, [=] __device__(int i) {
        Vec3 force = {};
        for (int k = 0; k < listed; k++) {
            Vec3 gap = atoms[i] - atoms[neighbours[k * n + i]];
            if (float r2 = gap.dot(gap) + 1; r2 < 2) {
                float r6 = 1 / (r2 * r2 * r2);
                force = force + gap * (r6 * (2 * r6 - 1) / r2);
            }
        }
        forces[i] = force;
    });
}

struct Sphere {
    Vec3 centre;
    float radius;
};

void spheres(Sizes s) {
    int n = s[0], count = 100;
    Sphere *scene = (Sphere *)randomFloats<float>(4 * count, 1);
    float *out = zeros<float>(n * n);
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        Vec3 eye = {0.5f, 0.5f, -1}, ray = {float(x) / n - 0.5f, float(y) / n - 0.5f, 1};
        ray = ray * (1 / sqrtf(ray.dot(ray)));
        float nearest = 100;
        int hit = -1;
        for (int i = 0; i < count; i++) {
            Vec3 to = scene[i].centre - eye;
            float radius = scene[i].radius / 8, along = to.dot(ray);
            if (float inside = along * along - to.dot(to) + radius * radius; inside > 0) {
                if (float t = along - sqrtf(inside); t > 0 && t < nearest) nearest = t, hit = i;
            }
        }
        out[y * n + x] = hit < 0 ? 0 : fmaxf(0, (scene[hit].centre - (eye + ray * nearest)).dot(ray));
    });
}

__device__ double xorshift(uint64_t &r) {
    r ^= r << 13, r ^= r >> 7, r ^= r << 17;
    return (double(r >> 11) + 0.5) / (1ull << 53);
}

void monteCarlo(Sizes s) {
    int n = s[0], steps = s[1];
    double *payoffs = zeros<double>(n);
    measureLine(n, payoffs, n, [=] __device__(int i) {
        uint64_t r = (i + 1) * 0x9e3779b97f4a7c15;
        double price = 100, total = 0;
        for (int step = 0; step < steps; step++) {
            double radius = sqrt(-2 * log(xorshift(r))), normal = radius * cos(2 * M_PI * xorshift(r));
            price *= exp(0.0001 + 0.02 * normal);
            total += price;
        }
        payoffs[i] = fmax(total / steps - 100, 0.0);
    });
}

struct Matrix {
    float rows[3][4];
};

void transform(Sizes s) {
    int n = s[0];
    Matrix m = {{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}};
    Vec3 *in = (Vec3 *)randomFloats<float>(3 * n, 1), *out = zeros<Vec3>(n);
    measureLine(n, (float *)out, 3 * n, [=] __device__(int i) {
        Vec3 p = in[i];
        auto times = [&](const float *row) { return row[0] * p.x + row[1] * p.y + row[2] * p.z + row[3]; };
        out[i] = {times(m.rows[0]), times(m.rows[1]), times(m.rows[2])};
    });
}

void julia(Sizes s) {
    int n = s[0], *out = zeros<int>(n * n);
    double2 c = {-0.8, 0.156};
    measureGrid(n, out, n * n, [=] __device__(int x, int y) {
        double2 z = {3.0 * x / n - 1.5, 3.0 * y / n - 1.5};
        int steps = 0;
        for (; steps < 200 && z.x * z.x + z.y * z.y < 4; steps++) z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
        out[y * n + x] = steps;
    });
}

__device__ float2 slope(float2 s) { return {s.y, -sinf(s.x) - 0.1f * s.y}; }
__device__ float2 ahead(float2 s, float2 by, float h) { return {s.x + h * by.x, s.y + h * by.y}; }

void pendulums(Sizes sizes) {
    int n = sizes[0], steps = sizes[1];
    float *angles = randomFloats<float>(n, 1), *out = zeros<float>(n);
    measureLine(n, out, n, [=] __device__(int i) {
        constexpr float h = 0.01f;
        float2 s = {angles[i], 0};
        for (int step = 0; step < steps; step++) {
            float2 a = slope(s), b = slope(ahead(s, a, h / 2)), c = slope(ahead(s, b, h / 2)), d = slope(ahead(s, c, h));
            s = ahead(ahead(ahead(ahead(s, a, h / 6), b, h / 3), c, h / 3), d, h / 6);
        }
        out[i] = s.x;
    });
}
