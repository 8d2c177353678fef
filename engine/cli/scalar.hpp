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

/// "12", "-0x10", "1e-3", "nan", "true". Not "010", which is octal to some, or a part of "1,010".
std::optional<Number> parse_number(std::string_view text);

/// Whether the text could be one number with commas between its thousands: "65,536".
bool has_thousands_form(std::string_view text);
/// Throws if a part of such a text begins with 0, so that it can be no list: "1,024".
void refuse_thousands(std::string_view text, std::string_view option);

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

/// Null unless it is a number or a pointer. An integer of either sign counts as signed.
const ScalarType* scalar_of(const Layout& layout);

}  // namespace cukiln::cli
