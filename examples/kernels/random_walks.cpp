// The temperature in the middle of an evenly heated rod whose ends are cold, without solving for
// the rest of the rod: 2 x[i] - x[i - 1] - x[i + 1] = 1.
#include <algorithm>
#include <cstdio>
#include <cukiln/kernels.hpp>
#include <vector>

int main() try {
  constexpr int size = 9;
  std::vector<int> row_starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = 0; row < size; ++row) {
    for (int column = std::max(row - 1, 0); column <= std::min(row + 1, size - 1); ++column) {
      columns.push_back(column);
      values.push_back(column == row ? 2 : -1);
    }
    row_starts.push_back(static_cast<int>(columns.size()));
  }

  const cukiln::RandomWalkSolver solver(cukiln::Engine(), {row_starts, columns, values});
  const auto x = solver.solve(std::vector(size, 1.0), {.unknowns = {{size / 2}}, .walks = 40'000});
  std::printf("%.2f +- %.2f; exactly 12.5\n", x.values[0], x.standard_errors[0]);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
