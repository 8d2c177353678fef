#pragma once

#include <cmath>
#include <vector>

namespace bench {

inline constexpr int grid_side = 1000;
inline constexpr int grid_size = grid_side * grid_side;

/// A screened Poisson equation on a grid, whose solution is chosen beforehand.
struct System {
  System() {
    for (int row = 0; row < grid_size; ++row) x.push_back(2 + std::sin(0.37 * row));
    for (int row = 0; row < grid_size; ++row) {
      b.push_back(0);
      for (const int step : {-grid_side, -1, 0, 1, grid_side}) {
        const int column = row + step;
        if (column < 0 || column >= grid_size ||
            (std::abs(step) == 1 && column / grid_side != row / grid_side))
          continue;
        columns.push_back(column);
        values.push_back(step == 0 ? 4.2 : -1);  // A walk visits 21 rows on average.
        b.back() += values.back() * x[column];
      }
      starts.push_back(static_cast<int>(columns.size()));
    }
  }

  double error_of(const std::vector<double>& estimate) const {
    double squares = 0;
    for (int row = 0; row < grid_size; ++row) squares += std::pow(estimate[row] - x[row], 2);
    return std::sqrt(squares / grid_size);
  }

  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> x;
  std::vector<double> b;
};

}  // namespace bench
