#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// A place in cuRAND's numbers, as `curand_init` takes it. The same place gives the same numbers.
struct RandomOptions {
  std::uint64_t seed = 0;
  std::uint64_t sequence = 0;
  std::uint64_t offset = 0;  ///< How many numbers of the sequence to skip. At most 2^62.
  StreamRef stream{};
};

/// Queues fills from cuRAND's Philox generator. Making one compiles its kernels.
template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
class CUKILN_API Random {
 public:
  explicit Random(const Engine& engine);

  /// Above 0, and at most 1.
  void uniform(const View<T>& output, const RandomOptions& options = {}) const;
  void normal(const View<T>& output, T mean, T deviation, const RandomOptions& options = {}) const;

 private:
  void fill(const Kernel& kernel, const View<T>& output, T shift, T scale,
            const RandomOptions& options) const;

  std::size_t resident_threads_;
  Kernel uniform_;
  Kernel normal_;
};

enum class Generator {
  philox,  ///< curandStatePhilox4_32_10_t
  xorwow,  ///< curandState
};

/// States for kernels of your own: state i has sequence `options.sequence + i`. The buffer passes
/// for a pointer to them. Compiles, and waits for the device.
CUKILN_API Buffer<std::byte> random_states(const Engine& engine, Generator generator,
                                           std::size_t count, const RandomOptions& options = {});

}  // namespace cukiln::inline CUKILN_RELEASE
