#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace cukiln::detail {

inline constexpr std::size_t digest_size = 32;

/// XXH3's 128 bits, as hexadecimal digits.
std::string digest_of(std::string_view bytes);
/// For the first `size` bytes of a large file, on several threads. It is not their `digest_of`.
std::string digest_of_file(const Descriptor& file, std::size_t size);

}  // namespace cukiln::detail
