#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

/// What the benchmarks of compiling and of the cache share.
namespace bench {

/// A kernel `k(float* data, int n)` for blocks of 256 threads. No two serial numbers give the same.
/// A kind that ends in "+struct" has one more parameter, whose members cukiln must find.
inline std::string kernel_source(const std::string& kind, int serial) {
  if (kind.ends_with("+struct")) {
    auto text = kernel_source(kind.substr(0, kind.find('+')), serial);
    text.insert(text.find(") {\n"), ", Step step");
    return text.insert(text.find("extern"), "struct Step { float dt; int count; };\n");
  }
  const auto head = "extern \"C\" __global__ void k(float* data, int n) {\n  const float scale = " +
                    std::to_string(serial) +
                    " * 1e-6f;\n  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n";
  if (kind == "saxpy") return head + "  if (i < n) data[i] += scale * data[n + i];\n}\n";
  if (kind == "CUB") {
    return "#include <cub/block/block_reduce.cuh>\n" + head + R"(
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(scale * data[n + i]);
  if (threadIdx.x == 0) data[blockIdx.x] = sum;
})";
  }
  if (kind == "CuTe") {
    return "#include <cute/tensor.hpp>\n" + head + R"(
  using namespace cute;
  const auto all = make_tensor(make_gmem_ptr(data), make_shape(n / 64, Int<64>{}));
  const auto tile = local_tile(all, Shape<_32, _64>{}, make_coord(i / 256, 0));
  auto mine = local_partition(tile, Layout<Shape<_32, _8>>{}, threadIdx.x);
  for (int j = 0; j < size(mine); ++j) mine(j) *= scale;
})";
  }
  if (kind == "unrolled") {  // A product of two numbers of 1,024 bits.
    return head + R"(
  const auto* limbs = reinterpret_cast<unsigned*>(data) + i % 64;
  unsigned sum[64] = {};
#pragma unroll
  for (int a = 0; a < 32; ++a) {
    unsigned long long carry = 0;
#pragma unroll
    for (int b = 0; b < 32; ++b) {
      carry += 1ull * limbs[a] * limbs[32 + b] + sum[a + b];
      sum[a + b] = carry;
      carry >>= 32;
    }
    sum[a + 32] = carry;
  }
  unsigned all = 0;
#pragma unroll
  for (int a = 0; a < 64; ++a) all ^= sum[a];
  if (i < n) data[n + i] = scale * all;
})";
  }
  return "#include <curand_kernel.h>\n" + head +
         (kind == "Philox" ? "  curandStatePhilox4_32_10_t" : "  curandState") + R"( state;
  curand_init(1234, i, 0, &state);
  float sum = 0;
  for (int draw = 0; draw < 100; ++draw) sum += scale * curand_uniform(&state);
  if (i < n) data[i] = sum;
})";
}

/// The numbers that a new process prints.
inline std::vector<double> numbers_from(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (status == 0) waitpid(child, &status, 0);
  std::array<char, 4096> text{};
  const bool printed = read(ends[0], text.data(), text.size() - 1) > 0;
  close(ends[0]);
  if (status != 0 || !printed) throw std::runtime_error(command[0] + " " + command[1] + " failed");
  std::vector<double> numbers;
  std::istringstream stream(text.data());
  for (double number = 0; stream >> number;) numbers.push_back(number);
  return numbers;
}

}  // namespace bench
