// The shipped scan and multiply, with their sizes as arguments.
#include "../../kernel_sources/multiply.cu"
#include "../../kernel_sources/scan.cu"

struct RunTimeTile {
  static constexpr int most_warps = 16, most_rows = 32;
  int warps, rows;
};

__global__ void scan_any(int rows, const float* input, float* output, size_t count,
                         Word* workspace) {
  scan_tile<false>(RunTimeTile{int(blockDim.x / 32), rows}, input, output, count, workspace);
}

struct RunTimeNumber {
  static constexpr int global_width = 4, grain = 4, largest_chunk = 32;
  int limbs, lanes, chunk, pitch;
};

__global__ void multiply_any(int limbs, int lanes, const Limb* a, const Limb* b, Limb* products,
                             size_t count) {
  extern __shared__ Limbs<4> rows[];
  const int chunk = limbs / lanes;
  multiply_numbers(RunTimeNumber{limbs, lanes, chunk, 2 * chunk + 4}, rows->items, a, b, products,
                   count);
}
