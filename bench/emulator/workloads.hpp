#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

using Words = std::vector<std::uint32_t>;

/// A kernel `name(const T* in, U* out, int n)`, and the same work as a loop on the host.
struct Workload {
  const char* name;
  Words input;
  std::size_t output_words;
  int n;
  std::array<std::size_t, 2> threads;
  std::array<std::size_t, 2> block;
  void (*on_host)(const Words& input, Words& output, int n);
  bool gives_floats;
};

/// A tiled GEMM, n-body, a histogram with atomics, Mandelbrot and Philox.
std::vector<Workload> ordinary_workloads();
/// Their kernels. The text is the same for both, after a few macros.
std::string cuda_kernels();
std::string opencl_kernels();

/// A product of 512 x 512 matrices in f16 on tensor cores, and in floats on the host.
Workload tensor_workload();
std::string tensor_kernel();

}  // namespace bench
