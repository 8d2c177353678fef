#include <cmath>
#include <cukiln/kernels.hpp>
#include <random>

#include "support/kernels.hpp"

namespace {

using Dense = std::vector<std::vector<double>>;

struct Sparse {
  std::vector<int> starts{0};
  std::vector<int> columns{};
  std::vector<double> values{};

  operator cukiln::CsrMatrix() const { return {starts, columns, values}; }
};

/// Each row runs backwards, and has each entry as two.
Sparse sparse_of(const Dense& dense) {
  Sparse sparse;
  for (const auto& row : dense) {
    for (const double share : {2.0, -1.0}) {
      for (auto column = static_cast<int>(row.size()); column-- > 0;) {
        if (row[column] == 0) continue;
        sparse.columns.push_back(column);
        sparse.values.push_back(share * row[column]);
      }
    }
    sparse.starts.push_back(static_cast<int>(sparse.values.size()));
  }
  return sparse;
}

/// Gauss and Jordan's elimination, which needs no pivoting on a dominant diagonal.
std::vector<double> solve_directly(Dense a, std::vector<double> b) {
  for (std::size_t pivot = 0; pivot < b.size(); ++pivot) {
    for (std::size_t row = 0; row < b.size(); ++row) {
      const double factor = row == pivot ? 0 : a[row][pivot] / a[pivot][pivot];
      for (std::size_t column = 0; column < b.size(); ++column)
        a[row][column] -= factor * a[pivot][column];
      b[row] -= factor * b[pivot];
    }
  }
  return test::tabulate(static_cast<int>(b.size()), [&](int i) { return b[i] / a[i][i]; });
}

/// Entries of both signs and of many sizes. Every third row is only just dominant.
Dense random_dominant(int size) {
  std::mt19937 random(11);
  Dense a(size, std::vector<double>(size));
  for (int row = 0; row < size; ++row) {
    double others = 0;
    for (int entry = 0; entry <= row % 9; ++entry) {
      auto& value = a[row][(row + 1 + 5 * entry) % size];
      value = std::ldexp(random() % 3 == 0 ? 1 : -1, static_cast<int>(random() % 6)) * 0.3;
      others += std::abs(value);
    }
    a[row][row] = (row % 2 == 0 ? 1 : -1) * others * (row % 3 == 0 ? 1 : 1.4);
  }
  return a;
}

}  // namespace

TEST_CASE("walks agree with a direct solve, within errors that fall as the root of their number") {
  const auto a = random_dominant(48);
  const auto b = test::tabulate(48, [](int i) { return 5 * std::sin(i) + 1; });
  const auto exact = solve_directly(a, b);
  const cukiln::RandomWalkSolver solver(test::device(), sparse_of(a));
  std::vector<double> errors;
  for (const std::uint64_t walks : {250, 4000}) {
    const auto [values, standard_errors] = solver.solve(b, {.walks = walks, .seed = walks});
    double chi_squared = 0;
    double squares = 0;
    for (int i = 0; i < 48; ++i) {
      chi_squared += std::pow((values[i] - exact[i]) / standard_errors[i], 2);
      squares += standard_errors[i] * standard_errors[i];
    }
    CHECK((chi_squared > 20 && chi_squared < 93));  // 48 degrees of freedom, at 1 in 10,000.
    errors.push_back(std::sqrt(squares));
  }
  CHECK(std::abs(errors[0] / errors[1] - 4) < 0.3);
}

TEST_CASE("an unknown's result does not depend on the others that are asked for") {
  const cukiln::RandomWalkSolver solver(test::device(), sparse_of(random_dominant(48)));
  const std::vector b(48, 1.0);
  const auto all = solver.solve(b, {.walks = 130, .seed = 1});
  const auto some = solver.solve(b, {.unknowns = {{40, 3, 40}}, .walks = 130, .seed = 1});
  CHECK(some.values == std::vector{all.values[40], all.values[3], all.values[40]});
  CHECK(some.standard_errors[1] == all.standard_errors[3]);
  CHECK(solver.solve(b, {.unknowns = {{3}}, .walks = 130, .seed = 2}).values[0] != all.values[3]);
  CHECK(solver.solve(b, {.unknowns = std::vector<int>()}).values.empty());
}

TEST_CASE("a walk that is certain has no error, and a small one beside a large mean is kept") {
  const auto engine = test::device();
  // From row 2, half of the walks score 1e9 and half 1e9 + 3.
  const cukiln::RandomWalkSolver solver(engine, sparse_of({{2, 0, 0}, {1, 1, 0}, {-1, 0, 2}}));
  const auto [values, errors] = solver.solve(std::vector{6.0, 10.0, 2e9}, {.walks = 900});
  CHECK(std::vector{values[0], values[1], errors[0], errors[1]} == std::vector{3.0, 7.0, 0.0, 0.0});
  CHECK(std::abs(errors[2] - 1.5 / 30) < 0.001);
  CHECK(cukiln::RandomWalkSolver(engine, Sparse()).solve({}).values.empty());
}

TEST_CASE(
    "a matrix that is malformed, or on which walks would not converge, is refused with its row") {
  const auto engine = test::device();
  const auto refusal = [&](const Sparse& matrix) {
    return REFUSAL(cukiln::RandomWalkSolver(engine, matrix)).is("invalid-argument");
  };
  refusal({{}, {}, {}}).says("0 row starts");
  refusal({{0, 1}, {0}, {}}).says("1 columns and 0 values");
  refusal({{1, 2}, {1}, {1}}).says("row 0 of the matrix starts at entry 1");
  refusal({{0, 2, 1, 3}, {0, 1, 2}, {1, 1, 1}}).says("row 1 of the matrix runs from entry 2 to 1");
  refusal({{0, 1, 9}, {0, 1}, {1, 1}}).says("row 1 of the matrix runs from entry 1 to 9, of 2");
  refusal({{0, 1, 2}, {0, 2}, {1, 1}}).says("row 1 of the matrix has an entry in column 2");
  refusal({{0, 1, 2}, {0, -1}, {1, 1}}).says("column -1");
  refusal({{0, 1, 2}, {0, 1}, {1, NAN}}).says("row 1 of the matrix has nan");
  refusal(sparse_of({{1, 0}, {1, 0}})).says("row 1 of the matrix has 0 on the diagonal");
  refusal(sparse_of({{1, 0}, {3, -2}}))
      .says("row 1 of the matrix is not diagonally dominant")
      .says("1.5 times");
  refusal(sparse_of({{2, 1, 0}, {0, 1, -1}, {0, -1, 1}}))
      .says("row 1 of the matrix leads to no row");

  const cukiln::RandomWalkSolver slow(engine, sparse_of({{1, 0, 0}, {0, 1, -1}, {0, -1, 1.00001}}));
  const std::vector b(3, 1.0);
  REFUSAL(slow.solve(b, {.walks = 8, .max_steps = 100}))
      .says("from row 1 has not ended after 100 steps");
  REFUSAL(slow.solve(b, {.unknowns = {{3}}})).says("no unknown 3");
  REFUSAL(slow.solve(b, {.walks = 1})).says("at least 2");
  REFUSAL(slow.solve(std::vector{1.0})).says("b has 1 values");
  REFUSAL(slow.solve(std::vector{1.0, 1.0, HUGE_VAL})).says("row 2 of b is inf");
}
