// Products of small integers, which every tensor core gets exactly.
#include <fmt/ranges.h>

#include <bit>

#include "support/hopper.hpp"

namespace {

struct bfloat16 {
  std::uint16_t bits;
};

float element_of(int salt, int row, int column) {
  return static_cast<float>((row * 7 + column * salt + row * column / 5) % 5 - 2);
}

std::vector<float> matrix_of(int salt, int rows, int columns) {
  return test::tabulate(rows * columns,
                        [=](int i) { return element_of(salt, i / columns, i % columns); });
}

/// Of the matrices with the salts 3 and 11, the second one transposed.
std::vector<float> product_of(int m, int n, int k) {
  return test::tabulate(m * n, [=](int i) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += element_of(3, i / n, j) * element_of(11, i % n, j);
    return sum;
  });
}

}  // namespace

TEST_CASE("wmma multiplies in each shape, from shared and from global memory") {
  const auto engine = test::device();
  const auto module =
      engine.module({"k.cu", R"(#include <mma.h>
using namespace nvcuda::wmma;
template <int M, int N, class T, class Sum>
__global__ void k(const float* a, const float* b, float* c) {
  __shared__ alignas(32) T left[32][32], right[32][32];
  __shared__ alignas(32) Sum sums[32][32];
  const int t = threadIdx.x, row = t / 32 / (32 / N) * M, column = t / 32 % (32 / N) * N;
  for (int i = t; i < 1024; i += 128) left[i % 32][i / 32] = T(a[i]), right[i / 32][i % 32] = T(b[i]);
  __syncthreads();
  fragment<matrix_a, M, N, 16, T, col_major> x;
  fragment<matrix_b, M, N, 16, T, col_major> y;
  fragment<accumulator, M, N, 16, Sum> z;
  fill_fragment(z, Sum(0));
  for (int k = 0; k < 32; k += 16) {
    load_matrix_sync(x, &left[k][row], 32);
    load_matrix_sync(y, &right[column][k], 32);
    mma_sync(z, x, y, z);
  }
  store_matrix_sync(&sums[column][row], z, 32, mem_col_major);
  __syncthreads();
  for (int i = t; i < 1024; i += 128) c[i] = sums[i % 32][i / 32];
})"},
                    {.kernels = {"k<16, 16, half, float>", "k<8, 32, half, half>",
                                 "k<32, 8, half, float>", "k<16, 16, signed char, int>"}});
  for (const char* name : {"k<16, 16, half, float>", "k<8, 32, half, half>",
                           "k<32, 8, half, float>", "k<16, 16, signed char, int>"}) {
    const auto c = engine.zeros<float>(1024);
    module.kernel(name)({.grid = 1, .block = 128}, engine.upload(matrix_of(3, 32, 32)),
                        engine.upload(matrix_of(11, 32, 32)), c);
    CHECK_MESSAGE(c.download() == product_of(32, 32, 32), name);
  }
}

TEST_CASE("a sparse product takes the columns that its metadata names") {
  const auto engine = test::hopper();
  // Row m keeps, in each four columns, the two that `kept` gives.
  const auto kept = [](int row, int chunk) {
    return std::array{4, 8, 9, 12, 13, 14}.at((row + 2 * chunk) % 6);
  };
  std::vector<unsigned> metadata(32);
  for (int i = 0; i < 16 * 8; ++i) {
    const int row = i / 8;
    const int chunk = i % 8;
    metadata[row % 8 * 4 + 2 + chunk / 4] |= static_cast<unsigned>(kept(row, chunk))
                                             << (row / 8 * 16 + chunk % 4 * 4);
  }
  const auto c = engine.zeros<float>(128);
  engine.kernel({"k.cu", R"(#include <cuda_fp16.h>
__device__ unsigned pair(const float* at) { const half2 both = __floats2half2_rn(at[0], at[1]); return *(const unsigned*)&both; }
__global__ void k(const float* a, const float* b, const unsigned* metadata, float* c) {
  const int g = threadIdx.x / 4, t = threadIdx.x % 4 * 2;
  a += 16 * g + t, b += 32 * g + t, c += 8 * g + t;
  asm("mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
      "{%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, 1;" : "+f"(c[0]), "+f"(c[1]), "+f"(c[64]), "+f"(c[65])
      : "r"(pair(a)), "r"(pair(a + 128)), "r"(pair(a + 8)), "r"(pair(a + 136)),
        "r"(pair(b)), "r"(pair(b + 8)), "r"(pair(b + 16)), "r"(pair(b + 24)), "r"(metadata[threadIdx.x]));
})"},
                "k")({.grid = 1, .block = 32}, engine.upload(matrix_of(3, 16, 16)),
                     engine.upload(matrix_of(11, 8, 32)), engine.upload(metadata), c);
  CHECK(c.download() == test::tabulate(128, [&](int i) {
          float sum = 0;
          for (int j = 0; j < 16; ++j)
            sum += element_of(3, i / 8, j) *
                   element_of(11, i % 8, j / 2 * 4 + (kept(i / 8, j / 2) >> j % 2 * 2 & 3));
          return sum;
        }));
}

TEST_CASE("stmatrix, movmatrix and ldmatrix deal out rows and columns") {
  test::hopper();
  // Element (row, column) of matrix m starts as 64m + 8row + column.
  const auto pairs = test::run_kernel<unsigned>(R"(__global__ void k(unsigned* out) {
    __shared__ alignas(16) short rows[16][8];
    const unsigned t = threadIdx.x, row = __cvta_generic_to_shared(rows[t % 16]);
    unsigned a = 2 * t * 0x10001 + 0x10000, b = a + 64 * 0x10001;
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%2], {%0, %1}; bar.warp.sync -1;"
                 "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 "movmatrix.sync.aligned.m8n8.trans.b16 %1, %1;" : "+r"(a), "+r"(b) : "r"(row) : "memory");
    out[t] = a, out[32 + t] = b, out[64 + t] = ((unsigned*)rows)[t];
  })",
                                                {.grid = 1, .block = 32}, 96);
  CHECK(pairs == test::tabulate(96, [](unsigned i) {
          const unsigned lane = i % 32;
          const unsigned first = i < 32 ? 2 * lane : (i < 64 ? 64 : 0) + lane % 4 * 16 + lane / 4;
          return first | (first + (i < 32 ? 1 : 8)) << 16;
        }));
}

TEST_CASE("the example's GEMM runs, with TMA, multicasts, wgmma and specialized warps") {
  const auto engine = test::hopper();
  constexpr int m = 200;
  constexpr int n = 264;
  constexpr int k = 328;
  const auto sums = test::tabulate(32, [](int i) { return fmt::format("%{}", i); });
  const auto outputs = test::tabulate(32, [](int i) { return fmt::format("\"+f\"(d[{}])", i); });
  const auto wgmma =
      fmt::format(R"(__device__ void wgmma(float (&d)[32], Word a, Word b, int adds) {{
    asm volatile("{{ .reg .pred p; setp.ne.b32 p, %34, 0;"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {{{}}}, %32, %33, p, 1, 1, 0, 0; }}"
                 : {} : "l"(a), "l"(b), "r"(adds)); }})",
                  fmt::join(sums, ", "), fmt::join(outputs, ", "));
  const auto gemm =
      engine.kernel(cukiln::Source::file(test::source_path("examples/gemm/gemm.cu")), "gemm",
                    {.defines = {{"SIZE_M", m},
                                 {"SIZE_N", n},
                                 {"SIZE_K", k},
                                 {"TILE_M", 128},
                                 {"TILE_N", 64},
                                 {"CLUSTER_M", 2},
                                 {"CLUSTER_N", 2},
                                 {"STORE_N", 64},
                                 {"STAGES", 3}},
                     .headers = {{"wgmma.cuh", wgmma}}});
  const auto rounded = [](const std::vector<float>& values) {
    return test::tabulate(static_cast<int>(values.size()), [&](int i) {
      const auto bits = std::bit_cast<std::uint32_t>(values[i]);
      return static_cast<std::uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
    });
  };
  const auto map_of = [&](const auto& matrix, int columns, int rows, int box_rows) {
    return engine.tensor_map(
        matrix.template as<bfloat16>(),
        {.sizes = {columns, rows}, .box = {64, box_rows}, .swizzle = cukiln::Swizzle::bytes_128});
  };
  const auto a = engine.upload(rounded(matrix_of(3, m, k)));
  const auto b = engine.upload(rounded(matrix_of(11, n, k)));
  const auto c = engine.allocate<std::uint16_t>(std::size_t{m} * n);
  gemm({.grid = 8, .block = 384, .shared_bytes = 3 * 192 * 128 + 128 * 256 + 2048, .cluster = 4},
       map_of(a, k, m, 64), map_of(b, k, n, 32), map_of(c, n, m, 16));
  CHECK((c.download() == rounded(product_of(m, n, k))));
}
