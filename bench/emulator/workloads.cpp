#include "workloads.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

namespace bench {
namespace {

constexpr auto kernel_text = R"(
KERNEL void gemm(GLOBAL const float* a, GLOBAL float* c, int n) {
  SHARED float left[16][16], right[16][16];
  GLOBAL const float* b = a + n * n;
  int x = LOCAL_X, y = LOCAL_Y, row = GLOBAL_Y, column = GLOBAL_X;
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    left[y][x] = a[row * n + k + x];
    right[y][x] = b[(k + y) * n + column];
    BARRIER;
    for (int i = 0; i < 16; ++i) sum += left[y][i] * right[i][x];
    BARRIER;
  }
  c[row * n + column] = sum;
}

KERNEL void nbody(GLOBAL const float4* bodies, GLOBAL float* forces, int n) {
  int i = GLOBAL_X;
  float4 own = bodies[i];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = RSQRT(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = other.w * inverse * inverse * inverse;
    x += dx * pull, y += dy * pull, z += dz * pull;
  }
  forces[3 * i] = x, forces[3 * i + 1] = y, forces[3 * i + 2] = z;
}

KERNEL void histogram(GLOBAL const unsigned* values, GLOBAL unsigned* counts, int n) {
  SHARED unsigned own[256];
  own[LOCAL_X] = 0;
  BARRIER;
  for (int i = GLOBAL_X; i < n; i += THREADS_X) ATOMIC_ADD(&own[values[i] >> 24], 1u);
  BARRIER;
  ATOMIC_ADD(&counts[LOCAL_X], own[LOCAL_X]);
}

KERNEL void mandelbrot(GLOBAL const float* corner, GLOBAL int* steps, int n) {
  float cx = corner[0] + GLOBAL_X * corner[2], cy = corner[1] + GLOBAL_Y * corner[2], x = 0, y = 0;
  int step = 0;
  for (; step < 256 && x * x + y * y <= 4; ++step) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy, x = next;
  }
  steps[GLOBAL_Y * n + GLOBAL_X] = step;
}

KERNEL void philox(GLOBAL const unsigned* key, GLOBAL unsigned* numbers, int n) {
  unsigned i = GLOBAL_X, a = i, b = 0, c = 0, d = 0, low = key[0], high = key[1];
  for (int round = 0; round < 10; ++round, low += 0x9E3779B9u, high += 0xBB67AE85u) {
    unsigned first = MUL_HI(0xCD9E8D57u, c) ^ b ^ low, third = MUL_HI(0xD2511F53u, a) ^ d ^ high;
    b = 0xCD9E8D57u * c, d = 0xD2511F53u * a, a = first, c = third;
  }
  numbers[i] = a, numbers[n + i] = b, numbers[2 * n + i] = c, numbers[3 * n + i] = d;
}
)";

std::vector<float> floats_in(const Words& words) {
  std::vector<float> floats(words.size());
  std::memcpy(floats.data(), words.data(), 4 * words.size());
  return floats;
}

void multiply(const float* a, const float* b, Words& output, std::size_t n) {
  std::vector<float> c(n * n);
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t i = 0; i < n; ++i) c[row * n + i] += a[row * n + k] * b[k * n + i];
    }
  }
  std::memcpy(output.data(), c.data(), 4 * c.size());
}

void gemm_on_host(const Words& input, Words& output, int n) {
  const auto both = floats_in(input);
  multiply(both.data(), both.data() + both.size() / 2, output, n);
}

void nbody_on_host(const Words& input, Words& output, int) {
  const auto bodies = floats_in(input);
  for (std::size_t i = 0; i < bodies.size(); i += 4) {
    std::array<float, 3> force{};
    for (std::size_t j = 0; j < bodies.size(); j += 4) {
      const std::array d{bodies[j] - bodies[i], bodies[j + 1] - bodies[i + 1],
                         bodies[j + 2] - bodies[i + 2]};
      const float inverse = 1 / std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01F);
      for (std::size_t axis = 0; axis < 3; ++axis)
        force[axis] += d[axis] * (bodies[j + 3] * inverse * inverse * inverse);
    }
    std::memcpy(&output[i / 4 * 3], &force, sizeof force);
  }
}

void histogram_on_host(const Words& input, Words& output, int) {
  std::fill(output.begin(), output.end(), 0);
  for (const auto value : input) ++output[value >> 24];
}

void mandelbrot_on_host(const Words& input, Words& output, int n) {
  const auto corner = floats_in(input);
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      const float cx = corner[0] + static_cast<float>(column) * corner[2];
      const float cy = corner[1] + static_cast<float>(row) * corner[2];
      std::uint32_t step = 0;
      for (float x = 0, y = 0; step < 256 && x * x + y * y <= 4; ++step) {
        const float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      output[row * n + column] = step;
    }
  }
}

void philox_on_host(const Words& input, Words& output, int n) {
  const std::array key{input[0], input[1]};
  for (int i = 0; i < n; ++i) {
    std::array<std::uint32_t, 4> state{static_cast<std::uint32_t>(i)};
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint64_t of_c = std::uint64_t{0xCD9E8D57} * state[2];
      const std::uint64_t of_a = std::uint64_t{0xD2511F53} * state[0];
      state = {static_cast<std::uint32_t>(of_c >> 32) ^ state[1] ^ (key[0] + round * 0x9E3779B9),
               static_cast<std::uint32_t>(of_c),
               static_cast<std::uint32_t>(of_a >> 32) ^ state[3] ^ (key[1] + round * 0xBB67AE85),
               static_cast<std::uint32_t>(of_a)};
    }
    for (int part = 0; part < 4; ++part) output[part * n + i] = state[part];
  }
}

/// The input holds A and then B, as floats, and after those A and the transposed B in f16.
void tensor_gemm_on_host(const Words& input, Words& output, int n) {
  const auto all = floats_in(input);
  multiply(all.data(), all.data() + all.size() / 3, output, n);
}

Words random_words(std::size_t count) {
  std::mt19937 random(1);
  Words words(count);
  for (auto& word : words) word = random();
  return words;
}

/// From 1 to 2, and exact in f16.
Words random_floats(std::size_t count) {
  auto words = random_words(count);
  for (auto& word : words) word = 0x3F80'0000 | (word & 0x7F'E000);
  return words;
}

}  // namespace

std::vector<Workload> ordinary_workloads() {
  const Words corner{std::bit_cast<std::uint32_t>(-2.0F), std::bit_cast<std::uint32_t>(-1.5F),
                     std::bit_cast<std::uint32_t>(3.0F / 1024)};
  return {
      {"gemm", random_floats(2 << 18), 1 << 18, 512, {512, 512}, {16, 16}, gemm_on_host, true},
      {"nbody",
       random_floats(4 << 13),
       3 << 13,
       1 << 13,
       {1 << 13, 1},
       {128, 1},
       nbody_on_host,
       true},
      {"histogram",
       random_words(1 << 24),
       256,
       1 << 24,
       {1 << 16, 1},
       {256, 1},
       histogram_on_host,
       false},
      {"mandelbrot", corner, 1 << 20, 1024, {1024, 1024}, {16, 16}, mandelbrot_on_host, false},
      {"philox", random_words(2), 4 << 22, 1 << 22, {1 << 22, 1}, {256, 1}, philox_on_host, false}};
}

std::string cuda_kernels() {
  return std::string(R"(
#define KERNEL __global__
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define GLOBAL_X int(blockIdx.x * blockDim.x + threadIdx.x)
#define GLOBAL_Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define THREADS_X int(gridDim.x * blockDim.x)
#define RSQRT rsqrtf
#define ATOMIC_ADD atomicAdd
#define MUL_HI __umulhi
)") + kernel_text;
}

std::string opencl_kernels() {
  return std::string(R"(
#define KERNEL __kernel
#define GLOBAL __global
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define GLOBAL_X (int)get_global_id(0)
#define GLOBAL_Y (int)get_global_id(1)
#define THREADS_X (int)get_global_size(0)
#define RSQRT rsqrt
#define ATOMIC_ADD atomic_add
#define MUL_HI mul_hi
)") + kernel_text;
}

Workload tensor_workload() {
  constexpr std::size_t n = 512;
  auto input = random_floats(2 * n * n);
  const auto half_of = [&](std::size_t i) {
    const auto word = i < n * n ? input[i] : input[n * n + i % n * n + i / n % n];
    return 0x3C00 | (word >> 13 & 0x3FF);
  };
  for (std::size_t i = 0; i < 2 * n * n; i += 2) input.push_back(half_of(i) | half_of(i + 1) << 16);
  return {"tensor_gemm", input, n * n, n, {8 * 128, 8}, {128, 1}, tensor_gemm_on_host, true};
}

// A block computes 64 x 64, and each of its warps 32 x 32.
std::string tensor_kernel() {
  return R"(#include <cuda_fp16.h>
__device__ void load(unsigned (&to)[4], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "l"(row) : "memory");
}
__global__ void tensor_gemm(const float* in, float* c, int n) {
  __shared__ alignas(16) __half tiles[2][64][40];
  const auto* a = (const __half*)(in + 2 * n * n);
  const int t = threadIdx.x, lane = t % 32, top = t / 64 * 32, left = t / 32 % 2 * 32;
  float sums[2][4][4] = {};
  for (int k = 0; k < n; k += 32) {
    for (int i = t; i < 512; i += 128) {
      const int row = i < 256 ? blockIdx.y * 64 + i / 4 : n + blockIdx.x * 64 + i / 4 % 64;
      *(uint4*)&tiles[i / 256][i / 4 % 64][i % 4 * 8] = *(const uint4*)&a[row * n + k + i % 4 * 8];
    }
    __syncthreads();
    for (int step = 0; step < 32; step += 16) {
      unsigned x[2][4], y[2][4];
      for (int i = 0; i < 2; ++i) {
        load(x[i], &tiles[0][top + 16 * i + lane % 16][step + lane / 16 * 8]);
        load(y[i], &tiles[1][left + 16 * i + lane % 16][step + lane / 16 * 8]);
      }
      for (int i = 0; i < 2; ++i) for (int j = 0; j < 4; ++j) {
        auto& s = sums[i][j];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
            : "r"(x[i][0]), "r"(x[i][1]), "r"(x[i][2]), "r"(x[i][3]), "r"(y[j / 2][j % 2]), "r"(y[j / 2][j % 2 + 2]));
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * 64 + top + lane / 4) * n + blockIdx.x * 64 + left + lane % 4 * 2;
  for (int i = 0; i < 2; ++i) for (int j = 0; j < 4; ++j) for (int e = 0; e < 4; ++e)
    c[(16 * i + e / 2 * 8) * n + 8 * j + e % 2] = sums[i][j][e];
})";
}

}  // namespace bench
