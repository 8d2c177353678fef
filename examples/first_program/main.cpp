#include <cukiln/cukiln.hpp>

#include <cstdio>
#include <vector>

constexpr auto source = R"(
template <class T>
__global__ void axpy(T a, const T* x, T* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

int main() try {
  cukiln::Engine engine;
  auto axpy = engine.kernel(cukiln::Source{"axpy.cu", source}, "axpy<float>");
  auto x = engine.upload(std::vector<float>{1, 2, 3});
  auto y = engine.upload(std::vector<float>{10, 20, 30});
  axpy(cukiln::threads(3), 2.0f, x, y, 3);
  for (float value : y.download()) std::printf("%g\n", value);  // 12 24 36
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
