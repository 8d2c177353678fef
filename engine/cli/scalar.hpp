#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "cukiln/signature.hpp"

/// The number types of the command line and of .npy files.
namespace cukiln::cli {

/// Negative integers are signed and all others unsigned.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// "12", "-0x10", "1e-3", "nan", "true".
std::optional<Number> parse_number(std::string_view text);

struct ScalarType {
  std::string_view name;   ///< "f32"
  std::string_view dtype;  ///< NumPy's "f4"; empty if it has none.
  Type type;

  /// Returns false if the number does not fit, having written its low bits.
  bool store(Number number, std::byte* to) const;
  Number load(const std::byte* from) const;
  /// The shortest text that reads back as the same value.
  std::string to_text(const std::byte* from) const;
};

const ScalarType* scalar_named(std::string_view name);
const ScalarType* scalar_with_dtype(std::string_view dtype);

/// The type of the numbers in a C++ type: f32 for `float` and `float4`, f16 for `__half`.
const ScalarType* scalar_in(Type type, std::string_view cpp_name);

}  // namespace cukiln::cli
