#pragma once

#include <string_view>

#include "differential/answers.hpp"

namespace test::differential {

/// Each trial of a product draws its elements in one of eight ways: ordinary, far apart,
/// cancelling, tiny, huge, with infinities and NaNs, mostly zeros, and any bits.
inline constexpr std::size_t trial_count = 32;

// The library knows these two by their names.
struct float16 {
  std::uint16_t bits;
};
struct bfloat16 {
  std::uint16_t bits;
};

enum class Role { a, b, sum };

int bits_in(std::string_view type);

/// `count` registers for each trial, filled with elements of `type`, such as "bf16".
Values matrix_registers(std::string_view type, Role role, std::size_t count);
/// Valid metadata of a sparse matrix.
Values sparse_metadata(std::string_view type, std::size_t count);

}  // namespace test::differential
