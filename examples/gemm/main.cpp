// Tunes a bf16 GEMM for sm_90 to its shape, checks it against cuBLAS, and times both.
// Usage: gemm [M N K]
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <random>
#include <stdexcept>

#include "gemm.hpp"

namespace {

using Number = Gemm::Number;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

std::vector<Number> normal_numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<Number> numbers(count);
  for (auto& number : numbers) number = normal(random);
  return numbers;
}

/// The two may round to neighbouring numbers, and add in another order.
void require_agreement(const std::vector<Number>& ours, const std::vector<Number>& theirs,
                       std::int64_t k) {
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const double wanted = static_cast<float>(theirs[i]);
    const double allowed = std::abs(wanted) / 128 + std::sqrt(k) / 4096;
    if (!(std::abs(static_cast<float>(ours[i]) - wanted) <= allowed))
      throw std::runtime_error("element " + std::to_string(i) + " differs from that of cuBLAS");
  }
}

/// The median microseconds of a call of each. They take turns, so that they share the GPU's heat.
std::vector<double> time_in_turns(const cukiln::Stream& stream, int calls,
                                  const std::vector<std::function<void(int)>>& works) {
  constexpr int rounds = 21;
  std::vector<std::vector<double>> times(works.size());
  for (std::size_t turn = 0; turn < rounds * works.size(); ++turn) {
    const auto which = (turn + turn / works.size()) % works.size();
    works[which](calls);
    const auto start = stream.record();
    for (int call = 0; call < calls; ++call) works[which](call);
    times[which].push_back(1000 * stream.record().milliseconds_since(start) / calls);
  }
  std::vector<double> medians;
  for (auto& own : times) {
    std::sort(own.begin(), own.end());
    medians.push_back(own[own.size() / 2]);
  }
  return medians;
}

void compare(const cukiln::Engine& engine, const Gemm::Shape& shape) {
  // Calls take turns among copies of B, as among a network's layers, so that L2 does not hold it.
  constexpr int layers = 4;
  const auto a = engine.upload(normal_numbers(shape.m * shape.k, 1));
  const auto weights = normal_numbers(shape.n * shape.k, 2);
  std::vector<cukiln::Buffer<Number>> b(layers);
  for (auto& copy : b) copy = engine.upload(weights);
  const auto c = engine.zeros<Number>(shape.m * shape.n);
  const auto expected = engine.zeros<Number>(c.size());

  const Gemm gemm(engine, shape, {a, b[0], c});
  const auto& tuning = gemm.tuning();
  std::vector<std::vector<cukiln::Argument>> maps(layers);
  for (int i = 0; i < layers; ++i) maps[i] = gemm.bind({a, b[i], c});
  const auto stream = engine.stream();
  const auto ours = [&](bool is_dependent) {
    auto launch = tuning.launch;
    launch.stream = stream;
    launch.dependent = is_dependent;
    return [&, launch](int call) { tuning.kernel.launch(launch, maps[call % layers]); };
  };

  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(blas, cublasDestroy);
  check(cublasSetStream(blas, stream.handle()));
  const auto theirs = [&](int call) {
    const float one = 1;
    const float zero = 0;
    const auto m = static_cast<int>(shape.m);
    const auto n = static_cast<int>(shape.n);
    const auto k = static_cast<int>(shape.k);
    check(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b[call % layers].data(),
                       CUDA_R_16BF, k, a.data(), CUDA_R_16BF, k, &zero, expected.data(),
                       CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };

  const double operations = 2.0 * static_cast<double>(c.size()) * static_cast<double>(shape.k);
  const auto times =
      time_in_turns(stream, operations > 5e10 ? 12 : 100, {theirs, ours(false), ours(true)});
  require_agreement(c.download(), expected.download(), shape.k);
  std::printf("%ld x %ld x %ld: %s, the best of %zu (%zu rejected)\n", shape.m, shape.n, shape.k,
              to_text(tuning.best).c_str(), tuning.ranking.size(), tuning.rejected.size());
  std::printf(
      "  cuBLAS %.1f us; ours %.1f us, %.0f TFLOP/s, %.3fx; as a dependent launch %.1f us, %.3fx\n",
      times[0], times[1], operations / times[1] / 1e6, times[0] / times[1], times[2],
      times[0] / times[2]);
}

}  // namespace

int main(int count, char** words) try {
  std::vector<Gemm::Shape> shapes{{4096, 4096, 4096}, {128, 7168, 4096}};
  if (count == 4) shapes = {{std::atol(words[1]), std::atol(words[2]), std::atol(words[3])}};
  const auto [least, most] = std::minmax({shapes[0].m, shapes[0].n, shapes[0].k});
  if ((count != 1 && count != 4) || least < 1 || most > 1 << 20)
    throw std::runtime_error("usage: gemm [M N K], each from 1 to 1048576");
  const cukiln::Engine engine;
  std::puts(engine.device().name.c_str());
  for (const auto& shape : shapes) compare(engine, shape);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
