#pragma once

#include <cstddef>
#include <memory>

#include "cukiln/engine.hpp"
#include "cukiln/kernels/summable.hpp"

namespace cukiln::detail {

class CUKILN_API UntypedSum {
 public:
  UntypedSum(const Engine& engine, Type element);
  void queue(const View<const std::byte>& values, const View<std::byte>& result,
             StreamRef stream) const;
  void fetch(const View<const std::byte>& values, void* result, StreamRef stream) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// Adds up an array. The same floats give the same sum every time on one model of GPU. Making one
/// compiles its kernel. Copies share that, and are safe to use from many threads and streams.
template <Summable T>
class Sum {
 public:
  explicit Sum(const Engine& engine) : sum_(engine, detail::type_of<T>()) {}

  /// Waits for the result.
  T operator()(const View<const T>& values, StreamRef stream = {}) const {
    T result{};
    sum_.fetch(values.template as<const std::byte>(), &result, stream);
    return result;
  }
  /// Queues the sum. `result` is one element.
  void operator()(const View<const T>& values, const View<T>& result, StreamRef stream = {}) const {
    sum_.queue(values.template as<const std::byte>(), result.template as<std::byte>(), stream);
  }

 private:
  detail::UntypedSum sum_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
