#include "cukiln/kernels/random_walks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/shipped.hpp"
#include "kernels/walk_tables.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

// These two decide which random numbers a walk gets, so changing them changes every result.
constexpr std::size_t walks_a_strand = 64;
constexpr std::size_t most_strands = std::size_t{1} << 20;

constexpr std::size_t strands_a_launch = std::size_t{1} << 22;

std::vector<unsigned> unknowns_of(const WalkOptions& options, std::size_t size) {
  if (!options.unknowns) {
    std::vector<unsigned> all(size);
    std::iota(all.begin(), all.end(), 0U);
    return all;
  }
  for (const int row : *options.unknowns) {
    if (static_cast<std::size_t>(row) < size) continue;
    detail::refuse_call(fmt::format("there is no unknown {}: the matrix has {} rows", row, size),
                        "count the rows from 0");
  }
  return {options.unknowns->begin(), options.unknowns->end()};
}

void check_walk_options(const WalkOptions& options) {
  if (options.walks < 2 || options.walks > std::uint64_t{1} << 53) {
    detail::refuse_call(fmt::format("the number of walks is {}", options.walks),
                        "use at least 2, which a standard error needs, and at most 2^53");
  }
  if (options.max_steps < 1 || options.max_steps > std::uint64_t{1} << 31)
    detail::refuse_call(fmt::format("max_steps is {}", options.max_steps), "use 1 to 2^31");
}

}  // namespace

struct RandomWalkSolver::State {
  Engine engine;
  detail::WalkTables tables;  // Without the slots.
  Buffer<WalkSlot> slots{};
  Kernel walk{};
  Kernel gather{};
};

RandomWalkSolver::RandomWalkSolver(const Engine& engine, const CsrMatrix& matrix) {
  const auto job = detail::shipped_job("random_walks.cu", {});
  auto image = engine.compile_async(job.source, job.options);
  State state{engine, detail::make_walk_tables(matrix)};
  state.slots = engine.upload(std::exchange(state.tables.slots, {}));
  const auto module = engine.load(image.get());
  state.walk = module.kernel("walk");
  state.gather = module.kernel("gather");
  state_ = std::make_shared<const State>(std::move(state));
}

WalkSolution RandomWalkSolver::solve(std::span<const double> b, const WalkOptions& options) const {
  const auto& [engine, tables, slots, walk, gather] = *state_;
  check_walk_options(options);
  const auto rows = engine.upload(detail::make_walk_rows(tables, b));
  const auto unknowns = engine.upload(unknowns_of(options, b.size()));
  const auto strands = std::min(detail::parts_of(options.walks, walks_a_strand), most_strands);
  const auto batch = std::min(strands_a_launch / strands, unknowns.size());
  const auto moments = engine.allocate<std::byte>(batch * strands * 2 * sizeof(double));
  const auto values = engine.allocate<double>(unknowns.size());
  const auto errors = engine.allocate<double>(unknowns.size());
  const auto too_long = engine.upload(std::array{walk_end});

  for (std::size_t first = 0; first < unknowns.size(); first += batch) {
    const auto count = std::min(batch, unknowns.size() - first);
    walk({.threads = count * strands, .block = 128}, rows, slots, unknowns.subview(first, count),
         count, options.walks, strands, options.seed, options.max_steps, moments, too_long);
    if (const auto row = too_long.download()[0]; row != walk_end) {
      detail::refuse_call(
          fmt::format("a walk from row {} has not ended after {} steps", row, options.max_steps),
          "the matrix is close to singular: precondition it, or raise WalkOptions::max_steps");
    }
    gather({.threads = count * 32, .block = 256}, moments, count, options.walks, strands,
           values.subview(first, count), errors.subview(first, count));
  }
  return {values.download(), errors.download()};
}

}  // namespace cukiln::inline CUKILN_RELEASE
