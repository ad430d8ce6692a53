// The CUDA C++ side of the launch benchmark. It prints a name and seconds on each line.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(cudaError_t err) {
  if (err != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(err));
    exit(1);
  }
}

__global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// median times runs of calls, each run with a wait at its end. The first run warms up.
template <class F>
static void median(const char* name, int runs, int calls, F call) {
  std::vector<double> times;
  for (int run = 0; run <= runs; run++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; i++) call();
    check(cudaDeviceSynchronize());
    check(cudaGetLastError());
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (run > 0) times.push_back(elapsed.count() / calls);
  }
  std::sort(times.begin(), times.end());
  printf("%s %g\n", name, times[runs / 2]);
}

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  check(cudaSetDevice(atoi(argv[1])));
  int runs = atoi(argv[2]), launches = atoi(argv[3]), n = atoi(argv[4]);
  size_t bytes = atoll(argv[5]), small = n * sizeof(float);

  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  float *x, *y;
  check(cudaMalloc(&x, small));
  check(cudaMalloc(&y, small));
  auto launch = [&] { saxpy<<<(n + 255) / 256, 256, 0, stream>>>(n, 2, x, y); };
  median("launch", runs, launches, launch);
  median("wait", runs, launches / 10, [&] {
    launch();
    check(cudaStreamSynchronize(stream));
  });
  std::vector<float> hostX(n), hostY(n);
  median("ordinary", runs, launches / 10, [&] {
    check(cudaMemcpyAsync(x, hostX.data(), small, cudaMemcpyHostToDevice, stream));
    check(cudaMemcpyAsync(y, hostY.data(), small, cudaMemcpyHostToDevice, stream));
    launch();
    check(cudaMemcpyAsync(hostY.data(), y, small, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
  });

  std::vector<char> pageable(bytes, 1);
  void* device;
  check(cudaMalloc(&device, bytes));
  median("up", runs, 1, [&] { check(cudaMemcpy(device, pageable.data(), bytes, cudaMemcpyHostToDevice)); });
  median("down", runs, 1, [&] { check(cudaMemcpy(pageable.data(), device, bytes, cudaMemcpyDeviceToHost)); });
}
