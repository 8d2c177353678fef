#pragma once

#include "differential/answers.hpp"
#include "emulator/arithmetic/values.hpp"

namespace test::differential {

using cukiln::detail::emulator::Kind;

inline constexpr std::size_t thread_count = 4096;
inline constexpr std::size_t most_operands = 5;
inline constexpr std::size_t kind_count = static_cast<std::size_t>(Kind::f64) + 1;

/// One operand for each thread. The first two positions run through every pair of edge values, and
/// then all are random.
const Values& operands(Kind kind, std::size_t position);

/// The number that a float of that kind stands for; of a pair, its low half.
double number_in(Kind kind, std::uint64_t bits);

}  // namespace test::differential
