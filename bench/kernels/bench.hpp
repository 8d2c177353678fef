#pragma once

#include <cstddef>
#include <cukiln/cukiln.hpp>
#include <cukiln/kernels.hpp>
#include <functional>
#include <string>
#include <vector>

namespace bench {

/// What the benchmarks of the shipped kernels share.
struct Gpu {
  static constexpr std::size_t count = std::size_t{1} << 28;

  Gpu();

  /// The median time of each piece of work, in microseconds. They take turns in batches of `calls`,
  /// each timed by events in the default stream while an earlier call keeps the GPU busy.
  std::vector<double> time(const std::vector<std::function<void()>>& works, int calls = 4) const;
  /// The share of the copy's bandwidth that moves so many bytes in this time.
  double of_copy(double bytes, double microseconds) const {
    return bytes / microseconds / copy_bytes_a_microsecond;
  }

  cukiln::Engine engine{{.device = "0", .cache = {.enabled = false}}};
  cukiln::Buffer<float> input;          ///< Twice `count` uniform numbers.
  cukiln::Buffer<float> output;         ///< Room for as many.
  double copy_bytes_a_microsecond = 0;  ///< Read plus written.
};

/// A file of the repository.
cukiln::Source source_at(const std::string& path);
/// Ends the benchmark unless its result is right.
void require(bool is_right, const std::string& what);

void measure_sum(const Gpu& gpu);
void measure_scan(const Gpu& gpu);
void measure_multiply(const Gpu& gpu);
void measure_random(const Gpu& gpu);
void measure_walks(const Gpu& gpu);
void measure_resample(const Gpu& gpu);
void measure_tuning(const Gpu& gpu);

}  // namespace bench
