// A host that uses the CUDA runtime: its memory, its stream, and a graph of cukiln's launches.
#include <cuda_runtime_api.h>
#include <cukiln/cukiln.hpp>

#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

constexpr auto source = R"(
__global__ void count_up(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = i;
}
__global__ void axpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() try {
  constexpr int n = 100'000;
  void* memory = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&memory, 2 * n * sizeof(float)));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  auto* x = static_cast<float*>(memory);
  float* y = x + n;

  const cukiln::Engine engine;  // It adopts the runtime's context.
  const auto module = engine.module({"axpy.cu", source});
  const auto axpy = module.kernel("axpy");
  const cukiln::Launch launch{.threads = n, .stream = stream};
  check(cudaMemsetAsync(y, 0, n * sizeof(float), stream));
  module.kernel("count_up")(launch, x, n);

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  axpy(launch, 1.0F, x, y, n);
  axpy(launch, 2.0F, x, y, n);
  check(cudaStreamEndCapture(stream, &graph));

  std::size_t nodes = 0;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  for (int replay = 0; replay < 10; ++replay) check(cudaGraphLaunch(executable, stream));

  std::vector<float> result(n);
  check(cudaMemcpyAsync(result.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  engine.synchronize();  // Where a checked launch's fault is thrown.
  std::printf("%zu nodes, 10 replays: %.0f %.0f ... %.0f\n", nodes, result[0], result[1],
              result[n - 1]);  // 30 times the index.

  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  check(cudaFree(memory));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
