#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <thread>

#include "../measure.hpp"
#include "bench.hpp"
#include "kernels/walk_tables.hpp"
#include "poisson.hpp"

namespace bench {
namespace {

/// The same walks over the same tables, with a generator that is cheaper than Philox.
double walk_on_host(const WalkRow* rows, const WalkSlot* slots, unsigned home, int walks) {
  std::uint64_t state = home * 0x9E3779B97F4A7C15;
  double sum = 0;
  for (int walk = 0; walk < walks; ++walk) {
    for (unsigned place = home;;) {
      const auto& row = rows[place & ~walk_negated];
      const unsigned sign = place & walk_negated;
      sum += sign != 0 ? -row.term : row.term;
      state = state * 6364136223846793005U + 1442695040888963407U;
      const auto scaled = (state >> 32) * row.slots;
      const auto& slot = slots[row.first_slot + (scaled >> 32)];
      // With no branch, which would be mispredicted.
      const unsigned is_below = static_cast<unsigned>(scaled) < slot.threshold ? ~0U : 0U;
      const unsigned next = (slot.below & is_below) | (slot.above & ~is_below);
      if (next == walk_end) break;
      place = next ^ sign;
    }
  }
  return sum / walks;
}

std::vector<double> solve_on_host(const cukiln::detail::WalkTables& tables, const System& system,
                                  int walks) {
  const auto rows = cukiln::detail::make_walk_rows(tables, system.b);
  std::vector<double> x(grid_size);
  std::atomic<int> next_line{0};
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      for (int line = next_line++; line < grid_side; line = next_line++) {
        for (int row = line * grid_side; row < (line + 1) * grid_side; ++row)
          x[row] = walk_on_host(rows.data(), tables.slots.data(), row, walks);
      }
    });
  }
  threads.clear();
  return x;
}

}  // namespace

void measure_walks(const Gpu& gpu) {
  const System system;
  const cukiln::CsrMatrix matrix{system.starts, system.columns, system.values};
  const auto tables = cukiln::detail::make_walk_tables(matrix);
  std::vector<double> on_host;
  const double host_rate =
      grid_size * 256.0 / milliseconds([&] { on_host = solve_on_host(tables, system, 256); }) / 1e3;
  std::printf("walks on %u host threads: %.1f M/s; error %.5f with 256 for each unknown\n",
              std::thread::hardware_concurrency(), host_rate, system.error_of(on_host));

  std::printf("  the solver's set-up, with its compile: %.0f ms\n",
              milliseconds([&] { const cukiln::RandomWalkSolver unused(gpu.engine, matrix); }));
  const cukiln::RandomWalkSolver solver(gpu.engine, matrix);
  for (const std::uint64_t walks : {64, 256, 1024, 4096}) {
    cukiln::WalkSolution solution;
    std::vector<double> times(3);
    for (auto& time : times)
      time = milliseconds([&] { solution = solver.solve(system.b, {.walks = walks}); });
    double squares = 0;
    for (const double error : solution.standard_errors) squares += error * error;
    const double rate = grid_size * static_cast<double>(walks) / median(times) / 1e3;
    const double error = system.error_of(solution.values);
    std::printf(
        "  %4d walks each: %.0f ms, %.0f M/s, %.1fx the host; error %.5f, predicted %.5f, times "
        "sqrt(walks) %.3f\n",
        static_cast<int>(walks), median(times), rate, rate / host_rate, error,
        std::sqrt(squares / grid_size), error * std::sqrt(walks));
  }
}

}  // namespace bench
