#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln::detail {

inline constexpr std::size_t digest_size = 32;

/// XXH3's 128 bits, as hexadecimal digits.
std::string digest_of(std::string_view bytes);

}  // namespace cukiln::detail
