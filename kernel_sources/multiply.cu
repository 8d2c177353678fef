// Full products of wide unsigned integers. A number is its 32-bit limbs, the lowest first.
//
// A group of lanes makes one product. Each lane keeps one chunk of `a` in registers, and multiplies
// it by each chunk of `b` in turn. Numbers pass through shared memory, where each lane has a row,
// so that a warp reads and writes global memory in whole lines.
#include "warp.cuh"

using Limb = unsigned;

// ptxas makes one 64-bit multiply-add of each pair.
#define MULTIPLY_ADD(first, sum, x, y)                                 \
  asm volatile(first " %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;" \
               : "+r"((sum)[0]), "+r"((sum)[1])                        \
               : "r"(x), "r"(y))

template <int size>
struct alignas(4 * size) Limbs {
  Limb items[size];
};

template <int limb_count, int lane_count>
struct NumberShape {
  static constexpr int limbs = limb_count;
  static constexpr int lanes = lane_count;  // For one product: a power of 2.
  // How many limbs one access to global memory moves, and one to a lane's own row.
  static constexpr int global_width = limbs % 4 == 0 ? 4 : limbs % 2 == 0 ? 2 : 1;
  static constexpr int grain = global_width == 4 ? 4 : 2;
  static constexpr int chunk = (limbs + lanes * grain - 1) / (lanes * grain) * grain;
  static constexpr int largest_chunk = chunk;
  static constexpr int pitch = 2 * chunk + grain;  // The padding spreads the rows over the banks.
};

template <int width>
__device__ __forceinline__ void copy_limbs(Limb* to, const Limb* from) {
  *reinterpret_cast<Limbs<width>*>(to) = *reinterpret_cast<const Limbs<width>*>(from);
}

// The rows of one warp. A row holds a chunk of `a`, then one of `b`; later, a chunk of the
// product's low half, then one of its high half.
template <class Shape>
struct Rows {
  Shape shape;
  Limb* start;

  __device__ Limb* row(int lane) const { return start + lane * shape.pitch; }
  __device__ Limb* find(unsigned number, unsigned limb) const {
    const unsigned chunk = limb / shape.chunk;
    return row(number * shape.lanes + chunk % shape.lanes) + chunk / shape.lanes * shape.chunk +
           limb % shape.chunk;
  }

  // `count` numbers exist. The others, and the limbs that fill up the last chunks, are zeros.
  template <int width>
  __device__ __forceinline__ void read(const Limb* __restrict__ a, const Limb* __restrict__ b,
                                       int count) const {
    const unsigned padded = shape.lanes * shape.chunk;
#pragma unroll
    for (int round = 0; round < shape.chunk / width; ++round) {
      const unsigned at = (round * 32 + threadIdx.x % 32) * width;
      const unsigned number = at / padded;
      const unsigned limb = at % padded;
      Limbs<width> of_a{};
      Limbs<width> of_b{};
      if (number < count && limb < shape.limbs) {
        copy_limbs<width>(of_a.items, a + number * shape.limbs + limb);
        copy_limbs<width>(of_b.items, b + number * shape.limbs + limb);
      }
      copy_limbs<width>(find(number, limb), of_a.items);
      copy_limbs<width>(find(number, limb) + shape.chunk, of_b.items);
    }
  }

  template <int width>
  __device__ __forceinline__ void write(Limb* products, int count) const {
#pragma unroll
    for (int round = 0; round < 2 * shape.chunk / width; ++round) {
      const unsigned at = (round * 32 + threadIdx.x % 32) * width;
      const unsigned number = at / (2 * shape.limbs);
      if (number < count) copy_limbs<width>(products + at, find(number, at % (2 * shape.limbs)));
    }
  }
};

// sum += a * b, for a sum whose high half is zero. The 64-bit terms that start at even limbs are
// added up apart from those that start at odd limbs, so that no two in a chain of carries overlap.
template <class Shape>
__device__ __forceinline__ void multiply_add(Shape shape, Limb* sum, const Limb* a, const Limb* b) {
  Limb odd[2 * Shape::largest_chunk + 1];
#pragma unroll
  for (int i = 0; i <= 2 * shape.chunk; ++i) odd[i] = 0;
  Limbs<Shape::grain> factors;
#pragma unroll
  for (int i = 0; i < shape.chunk; ++i) {
    if (i % shape.grain == 0) copy_limbs<Shape::grain>(factors.items, b + i);
    const Limb factor = factors.items[i % shape.grain];
    Limb* const in_step = (i % 2 == 0 ? sum : odd) + i;
    Limb* const offset = (i % 2 == 0 ? odd : sum) + i;
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(in_step[0]) : "r"(offset[0]));
#pragma unroll
    for (int j = 1; j < shape.chunk; j += 2)
      MULTIPLY_ADD("madc.lo.cc.u32", offset + j, a[j], factor);
    MULTIPLY_ADD("mad.lo.cc.u32", in_step, a[0], factor);
#pragma unroll
    for (int j = 2; j < shape.chunk; j += 2)
      MULTIPLY_ADD("madc.lo.cc.u32", in_step + j, a[j], factor);
    asm volatile("addc.u32 %0, 0, 0;" : "=r"(in_step[shape.chunk]));
    sum[i] = in_step[0];
  }
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(sum[shape.chunk]) : "r"(odd[shape.chunk]));
#pragma unroll
  for (int i = shape.chunk + 1; i < 2 * shape.chunk; ++i)
    asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(sum[i]) : "r"(odd[i]));
}

// Adds each lane's carry to the next lane's chunk, and on through any chunks that are all ones.
template <class Shape>
__device__ __forceinline__ void resolve_carries(Shape shape, Limb* chunk, Limb carry) {
  Limb ones = ~0U;
#pragma unroll
  for (int i = 0; i < shape.chunk; ++i) ones &= chunk[i];
  // A product fits its limbs, so no carry leaves a group.
  const unsigned sent = __ballot_sync(all_lanes, carry != 0) << 1;
  const unsigned passing = __ballot_sync(all_lanes, ones == ~0U);
  const Limb received = ((sent + passing) ^ passing) >> threadIdx.x % 32 & 1;
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(chunk[0]) : "r"(received));
#pragma unroll
  for (int i = 1; i < shape.chunk; ++i) asm volatile("addc.cc.u32 %0, %0, 0;" : "+r"(chunk[i]));
}

template <class Shape>
__device__ __forceinline__ void multiply_rows(const Rows<Shape>& rows) {
  const Shape shape = rows.shape;
  const int lane = threadIdx.x % 32;
  const int member = lane % shape.lanes;
  const auto copy_chunk = [shape](Limb* to, const Limb* from) {
#pragma unroll
    for (int i = 0; i < shape.chunk; i += shape.grain) copy_limbs<Shape::grain>(to + i, from + i);
  };
  alignas(16) Limb a[Shape::largest_chunk];
  alignas(16) Limb sum[2 * Shape::largest_chunk];
  copy_chunk(a, rows.row(lane));
  if (shape.lanes > 1) __syncwarp();
#pragma unroll
  for (int i = 0; i < shape.chunk; ++i) sum[i] = 0;
  Limb carry = 0;
#pragma unroll 1
  for (int step = 0; step < shape.lanes; ++step) {
#pragma unroll
    for (int i = 0; i < shape.chunk; ++i) sum[shape.chunk + i] = 0;
    Limb* const row = rows.row(lane - member + step);
    multiply_add(shape, sum, a, row + shape.chunk);
    // The first lane's low half is done. Each other belongs with the high half of the lane below.
    if (member == 0) copy_chunk(row, sum);
#pragma unroll
    for (int i = 0; i < shape.chunk; ++i) {
      const Limb above = shape.lanes > 1 ? __shfl_down_sync(all_lanes, sum[i], 1) : 0;
      sum[i] = member + 1 < shape.lanes ? above : 0;
    }
    asm volatile("add.cc.u32 %0, %0, 0xFFFFFFFF;" : "+r"(carry));
#pragma unroll
    for (int i = 0; i < shape.chunk; ++i)
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(sum[i]) : "r"(sum[shape.chunk + i]));
    asm volatile("addc.u32 %0, 0, 0;" : "=r"(carry));
  }
  if (shape.lanes > 1) {
    resolve_carries(shape, sum, carry);
    __syncwarp();
  }
  copy_chunk(rows.row(lane) + shape.chunk, sum);
}

// `shared` has a row for each thread of the block.
template <class Shape>
__device__ __forceinline__ void multiply_numbers(Shape shape, Limb* shared, const Limb* a,
                                                 const Limb* b, Limb* products, size_t count) {
  const int per_warp = 32 / shape.lanes;
  const size_t first = (size_t(blockIdx.x) * (blockDim.x / 32) + threadIdx.x / 32) * per_warp;
  if (first >= count) return;
  const int own = int(min(count - first, size_t(per_warp)));
  const Rows<Shape> rows{shape, shared + threadIdx.x / 32 * 32 * shape.pitch};
  const bool is_aligned =
      (size_t(a) | size_t(b) | size_t(products)) % (4 * shape.global_width) == 0;
  a += first * shape.limbs;
  b += first * shape.limbs;
  products += 2 * first * shape.limbs;

  is_aligned ? rows.template read<Shape::global_width>(a, b, own)
             : rows.template read<1>(a, b, own);
  __syncwarp();
  multiply_rows(rows);
  __syncwarp();
  is_aligned ? rows.template write<Shape::global_width>(products, own)
             : rows.template write<1>(products, own);
}

// Launch `lanes` threads for each product.
template <int limbs, int lanes, int threads, int resident_blocks>
__global__ void __launch_bounds__(threads, resident_blocks)
    multiply(const Limb* a, const Limb* b, Limb* products, size_t count) {
  using Shape = NumberShape<limbs, lanes>;
  __shared__ alignas(16) Limb shared[threads * Shape::pitch];
  multiply_numbers(Shape(), shared, a, b, products, count);
}
