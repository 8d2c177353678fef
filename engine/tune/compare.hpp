#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/signature.hpp"

namespace cukiln::detail {

/// What a buffer must hold after a launch.
class Expectation {
 public:
  /// Floats are known by `element`, or by a name such as float4 or __half in `type_name`.
  /// Everything else must be equal, byte for byte.
  Expectation(std::vector<std::byte> bytes, Type element, std::string_view type_name,
              std::optional<double> tolerance);

  const std::vector<std::byte>& bytes() const { return bytes_; }
  /// "3 of 100 numbers differ: number 7 is 1.5, not 2"; nothing if `actual` meets it.
  std::optional<std::string> difference(const std::vector<std::byte>& actual) const;

 private:
  struct FloatFormat;

  bool agrees(const std::byte* expected, const std::byte* actual) const;
  std::string describe(const std::byte* number) const;

  std::vector<std::byte> bytes_;
  const FloatFormat* format_ = nullptr;
  std::size_t number_size_ = 1;
  bool is_signed_ = false;
  double tolerance_ = 0;
  double typical_size_ = 0;
};

}  // namespace cukiln::detail
