// Solves a screened Poisson equation by random walks, with the unknowns spread over MPI's ranks.
//
//   mpirun -n 4 -x CUKILN_CACHE_DIR=/shared/cukiln example_mpi_solver [SIDE]
#include <mpi.h>
#include <cukiln/kernels.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

/// 5 x[i] less its four neighbours is b[i], on a grid that wraps around.
struct Problem {
  explicit Problem(int side) {
    for (int i = 0; i < side * side; ++i) exact.push_back(std::sin(0.1 * i));
    for (int i = 0; i < side * side; ++i) {
      const int x = i % side;
      const int y = i / side;
      b.push_back(0);
      for (const int j : {i, y * side + (x + 1) % side, y * side + (x + side - 1) % side,
                          (y + 1) % side * side + x, (y + side - 1) % side * side + x}) {
        columns.push_back(j);
        values.push_back(j == i ? 5 : -1);
        b.back() += values.back() * exact[j];
      }
      row_starts.push_back(static_cast<int>(columns.size()));
    }
  }

  std::vector<int> row_starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> b;
  std::vector<double> exact;
};

/// The ranks of a node take its GPUs in turn, unless CUKILN_DEVICE names a device.
cukiln::Engine open_local_gpu() {
  MPI_Comm node = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_free(&node);
  const char* named = std::getenv("CUKILN_DEVICE");
  if (named != nullptr && *named != '\0') return cukiln::Engine();
  return cukiln::Engine({.device = std::to_string(local_rank % cukiln::devices().size())});
}

void report(const Problem& problem, const std::vector<double>& x) {
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) squares += std::pow(x[i] - problem.exact[i], 2);
  std::printf("%zu unknowns, sum %.17g, RMS error %.17g\n", x.size(),
              std::accumulate(x.begin(), x.end(), 0.0),
              std::sqrt(squares / static_cast<double>(x.size())));
}

void solve(int side) {
  if (side < 3 || side > 10'000) throw std::invalid_argument("SIDE must be from 3 to 10000");
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Problem problem(side);
  std::vector<int> firsts(ranks);
  std::vector<int> counts(ranks);
  for (int other = 0; other < ranks; ++other) {
    firsts[other] = other > 0 ? firsts[other - 1] + counts[other - 1] : 0;
    counts[other] = (side * side - firsts[other]) / (ranks - other);
  }
  std::vector<int> unknowns(counts[rank]);
  std::iota(unknowns.begin(), unknowns.end(), firsts[rank]);

  // Every rank asks for the kernel. One compiles it, and the others wait for its cache entry.
  const auto engine = open_local_gpu();
  const cukiln::RandomWalkSolver solver(engine,
                                        {problem.row_starts, problem.columns, problem.values});
  // An unknown's walks depend on the seed alone, so it does not matter which rank takes them.
  const auto part = solver.solve(problem.b, {.unknowns = unknowns, .walks = 1024, .seed = 7});

  std::vector<double> x(problem.b.size());
  MPI_Gatherv(part.values.data(), counts[rank], MPI_DOUBLE, x.data(), counts.data(), firsts.data(),
              MPI_DOUBLE, 0, MPI_COMM_WORLD);
  const auto own_compiles = static_cast<int>(engine.cache_counts().misses);
  int compiles = 0;
  MPI_Reduce(&own_compiles, &compiles, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) return;
  std::printf("ranks: %d, compiles: %d\n", ranks, compiles);
  report(problem, x);
}

}  // namespace

int main(int count, char** words) {
  int provided = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);  // cukiln has threads.
  try {
    solve(count > 1 ? std::atoi(words[1]) : 16);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);  // Or the other ranks would wait for this one.
  }
  MPI_Finalize();
}
