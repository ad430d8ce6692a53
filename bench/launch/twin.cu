// The CUDA C++ side of the launch benchmark. For each name and count that it
// reads, it makes that many calls, waits, and prints the nanoseconds.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>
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

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  check(cudaSetDevice(atoi(argv[1])));
  int n = atoi(argv[2]);
  size_t bytes = atoll(argv[3]), small = n * sizeof(float);

  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  float *x, *y;
  check(cudaMalloc(&x, small));
  check(cudaMalloc(&y, small));
  auto launch = [&] { saxpy<<<(n + 255) / 256, 256, 0, stream>>>(n, 2, x, y); };
  std::map<std::string, std::function<void()>> calls;
  calls["launch"] = launch;
  calls["wait"] = [&] {
    launch();
    check(cudaStreamSynchronize(stream));
  };
  std::vector<float> hostX(n), hostY(n);
  calls["ordinary"] = [&] {
    check(cudaMemcpyAsync(x, hostX.data(), small, cudaMemcpyHostToDevice, stream));
    check(cudaMemcpyAsync(y, hostY.data(), small, cudaMemcpyHostToDevice, stream));
    launch();
    check(cudaMemcpyAsync(hostY.data(), y, small, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
  };

  std::vector<char> pageable(bytes, 1);
  void* device;
  check(cudaMalloc(&device, bytes));
  calls["up"] = [&] { check(cudaMemcpy(device, pageable.data(), bytes, cudaMemcpyHostToDevice)); };
  calls["down"] = [&] { check(cudaMemcpy(pageable.data(), device, bytes, cudaMemcpyDeviceToHost)); };

  std::string name;
  for (int count; std::cin >> name >> count;) {
    auto& call = calls.at(name);
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++) call();
    check(cudaDeviceSynchronize());
    check(cudaGetLastError());
    std::cout << std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() << std::endl;
  }
}
