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

__global__ void reversedSaxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[n - 1 - i];
}

__device__ float five(float x, float y) { return __fmul_rn(fmaxf(__fmul_rn(x, y) + 2, x), y) - x; }

__global__ void fiveAsOne(const float4* __restrict__ x, const float4* __restrict__ y, float4* z) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 a = x[i], b = y[i];
  z[i] = {five(a.x, b.x), five(a.y, b.y), five(a.z, b.z), five(a.w, b.w)};
}

// A Chain is a graph of launches, which trade x and y.
struct Chain {
  std::vector<cudaGraphNode_t> nodes;
  cudaGraphExec_t exec;
  int n;
  float a = 0.5f, *x, *y;
  void* args[4] = {&n, &a, &x, &y};
  cudaKernelNodeParams params = {};

  Chain(int length, int items, float* first, float* second) : nodes(length), x(first), y(second) {
    cudaGraph_t graph;
    check(cudaGraphCreate(&graph, 0));
    for (int i = 0; i < length; i++) {
      check(cudaGraphAddKernelNode(&nodes[i], graph, i ? &nodes[i - 1] : nullptr, i > 0, next(items)));
    }
    check(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  }

  const cudaKernelNodeParams* next(int items) {
    std::swap(x, y);
    n = items;
    a = -a + 1.0f / 1024;
    params.func = (void*)reversedSaxpy;
    params.gridDim = dim3((n + 255) / 256);
    params.blockDim = dim3(256);
    params.kernelParams = args;
    return &params;
  }

  void update(std::function<int()> items) {
    for (auto node : nodes) check(cudaGraphExecKernelNodeSetParams(exec, node, next(items())));
  }
};

int main(int argc, char** argv) {
  if (argc != 5) return 2;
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

  float* floats = (float*)device;
  size_t large = bytes / 16;
  Chain chain(atoi(argv[4]), n, floats, floats + large), resized(atoi(argv[4]), n, floats, floats + large);
  int launches = 0;
  calls["graph"] = [&] { check(cudaGraphLaunch(chain.exec, stream)); };
  calls["updated"] = [&] {
    chain.update([&] { return n; });
    check(cudaGraphLaunch(chain.exec, stream));
  };
  calls["resized"] = [&] {
    resized.update([&] { return 1 + ++launches % 16383; });
    check(cudaGraphLaunch(resized.exec, stream));
  };
  calls["five"] = [&] {
    fiveAsOne<<<large / 1024, 256, 0, stream>>>((float4*)floats, (float4*)(floats + large), (float4*)(floats + 2 * large));
  };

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
