// Solves x = Hx + f by random walks. From row i a walk goes to row j with probability |H[i][j]|,
// and else ends. Its score is the sum of f over the rows that it visits, each with the product of
// the signs of H on the way there. The mean score of the walks from row i is x[i].
#include <curand_kernel.h>

#include "walk_tables.cuh"
#include "warp.cuh"

using Count = unsigned long long;

// Of some scores: their mean, and the sum of their squared distances from it.
struct alignas(16) Moments {
  double mean;
  double spread;
};

// The walks from an unknown are dealt out to `strands` threads.
__device__ Count walks_of_strand(Count walks, unsigned strands, unsigned strand) {
  return walks / strands + (strand < walks % strands);
}

// A strand's random numbers depend on the seed, its row and its number alone. If a walk reaches
// `max_steps`, the lowest row that such a walk began at goes to `too_long`.
__global__ void walk(const WalkRow* __restrict__ rows, const WalkSlot* __restrict__ slots,
                     const unsigned* unknowns, size_t count, Count walks, unsigned strands,
                     Count seed, unsigned max_steps, Moments* of_strand, unsigned* too_long) {
  const size_t thread = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (thread >= count * strands) return;
  const unsigned home = unknowns[thread / strands];
  const unsigned strand = thread % strands;
  const Count own_walks = walks_of_strand(walks, strands, strand);

  // Scores are summed as distances from the first, which keeps a small variance exact.
  double pivot = 0, sum = 0, squares = 0, score = 0;
  Count left = own_walks;
  unsigned place = home, steps = 0;
  // One loop serves all the walks, so that a lane does not wait for the others' walks to end.
  for (Count round = 0; left > 0; ++round) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, Count(home) << 32 | strand, 4 * round, &state);
    const uint4 drawn = curand4(&state);
    const unsigned numbers[] = {drawn.x, drawn.y, drawn.z, drawn.w};
#pragma unroll
    for (const unsigned number : numbers) {
      const WalkRow row = rows[place & ~walk_negated];
      const unsigned sign = place & walk_negated;
      score += sign != 0 ? -row.term : row.term;
      const Count scaled = Count(number) * row.slots;
      const WalkSlot slot = slots[row.first_slot + unsigned(scaled >> 32)];
      const unsigned next = unsigned(scaled) < slot.threshold ? slot.below : slot.above;
      place = next ^ sign;
      ++steps;
      if (next != walk_end) continue;
      if (left == own_walks) pivot = score;
      sum += score - pivot;
      squares += (score - pivot) * (score - pivot);
      score = 0, steps = 0, place = home;
      if (--left == 0) break;
    }
    if (steps >= max_steps) {
      atomicMin(too_long, home);
      return;
    }
  }
  of_strand[thread] = {pivot + sum / own_walks, fmax(squares - sum * sum / own_walks, 0.0)};
}

// Launch a warp for each unknown.
__global__ void gather(const Moments* of_strand, size_t count, Count walks, unsigned strands,
                       double* values, double* standard_errors) {
  const size_t unknown = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
  if (unknown >= count) return;
  of_strand += unknown * strands;
  const auto sum_over_strands = [&](auto term) {
    double sum = 0;
    for (unsigned strand = threadIdx.x % 32; strand < strands; strand += 32)
      sum += term(of_strand[strand], double(walks_of_strand(walks, strands, strand)));
    return warp_sum(sum);
  };
  const double pivot = of_strand[0].mean;
  const double mean = pivot + sum_over_strands([=](Moments part, double n) {
                                return n * (part.mean - pivot);
                              }) / walks;
  const double spread = sum_over_strands([=](Moments part, double n) {
    return part.spread + n * (part.mean - mean) * (part.mean - mean);
  });
  if (threadIdx.x % 32 != 0) return;
  values[unknown] = mean;
  standard_errors[unknown] = sqrt(spread / (walks - 1) / walks);
}
