#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// A square matrix on the host, in compressed sparse rows that count from 0. A row's entries may be
/// in any order, and those of one column are added up.
struct CsrMatrix {
  std::span<const int> row_starts{};  ///< One more than there are rows.
  std::span<const int> columns{};
  std::span<const double> values{};
};

struct WalkOptions {
  /// The rows to solve for. Default: all.
  std::optional<std::vector<int>> unknowns{};
  /// From each unknown; at least 2. Four times as many halve the error.
  std::uint64_t walks = 1024;
  std::uint64_t seed = 0;
  /// A longer walk is an error, as cutting it short would bias the result. At most 2^31.
  std::uint64_t max_steps = 10'000'000;
};

/// In the order of the unknowns.
struct WalkSolution {
  std::vector<double> values{};
  std::vector<double> standard_errors{};
};

/// Estimates the solution of Ax = b by random walks. An unknown's result depends on the seed and
/// the number of walks, and not on the other unknowns that are asked for.
class CUKILN_API RandomWalkSolver {
 public:
  /// Compiles the kernels and copies the matrix. Throws `invalid-argument`, naming a row, unless
  /// every row is diagonally dominant and leads to one that is strictly so.
  RandomWalkSolver(const Engine& engine, const CsrMatrix& matrix);

  /// Waits for the result. Safe to call from many threads.
  WalkSolution solve(std::span<const double> b, const WalkOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
