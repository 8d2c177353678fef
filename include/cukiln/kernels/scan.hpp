#pragma once

#include <cstddef>
#include <memory>

#include "cukiln/engine.hpp"
#include "cukiln/kernels/summable.hpp"

namespace cukiln::detail {

class CUKILN_API UntypedScan {
 public:
  UntypedScan(const Engine& engine, Type element);
  void queue(const View<const std::byte>& input, const View<std::byte>& output, bool inclusive,
             StreamRef stream) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// Queues prefix sums. `output` is as long as `input`, and may be the same memory. The same floats
/// give the same sums every time on one model of GPU. Making one compiles its kernels. Copies share
/// those, and are safe to use from many threads and streams.
template <Summable T>
class Scan {
 public:
  explicit Scan(const Engine& engine) : scan_(engine, detail::type_of<T>()) {}

  /// output[i] = input[0] + ... + input[i].
  void inclusive(const View<const T>& input, const View<T>& output, StreamRef stream = {}) const {
    scan_.queue(input.template as<const std::byte>(), output.template as<std::byte>(), true,
                stream);
  }
  /// output[i] = input[0] + ... + input[i - 1], and output[0] = 0.
  void exclusive(const View<const T>& input, const View<T>& output, StreamRef stream = {}) const {
    scan_.queue(input.template as<const std::byte>(), output.template as<std::byte>(), false,
                stream);
  }

 private:
  detail::UntypedScan scan_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
