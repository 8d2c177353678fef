#pragma once

#include <cstdint>

#include "emulator/code.hpp"

/// How addresses are laid out. Every object lies far from every other, so a stray access hits no
/// neighbour and still tells which object was meant.
namespace cukiln::detail::emulator {

// A generic address has a zone in its upper bits, and each zone holds one object, in its middle.
// No host maps these addresses, so a program that reads device memory directly fails as on a GPU.
inline constexpr int zone_bits = 40;
inline constexpr std::uint64_t first_window_zone = 1 << 8;
inline constexpr std::uint64_t first_region_zone = first_window_zone + 4;
inline constexpr std::uint64_t zone_count = 1 << 23;

constexpr std::uint64_t zone_base(std::uint64_t zone) {
  return zone << zone_bits | std::uint64_t{1} << (zone_bits - 1);
}

/// Whether a space has 32-bit addresses of its own, and a window among the generic ones.
constexpr bool has_window(Space space) {
  return space >= Space::shared;
}
constexpr std::uint64_t window_base(Space space) {
  const auto index = static_cast<int>(space) - static_cast<int>(Space::shared);
  return has_window(space) ? zone_base(first_window_zone + index) : 0;
}
constexpr Space space_of(std::uint64_t generic) {
  const auto index = (generic >> zone_bits) - first_window_zone;
  return index < 4 ? static_cast<Space>(static_cast<int>(Space::shared) + index) : Space::global;
}

// Within a window, each object has a bay of its own. Bay 0 stays empty.
inline constexpr int bay_bits = 20;
inline constexpr std::uint32_t bay_count = 1 << 12;

/// Staggered, so that a stride of a power of two does not land on the next object.
constexpr std::uint32_t bay_base(std::uint32_t bay) {
  return bay << bay_bits | (0x40000 + bay * 37 % 128 * 1024);
}

/// How far past a round address checked code puts a variable, so that it has no more than the
/// alignment that it declares.
constexpr std::uint32_t skew_for(std::uint64_t alignment) {
  return alignment < 512 ? static_cast<std::uint32_t>(alignment) : 0;
}

// In shared memory:
inline constexpr std::uint32_t dynamic_shared_bay = 1;
inline constexpr std::uint32_t reserved_shared_bay = 2;
inline constexpr std::uint32_t first_static_shared_bay = 3;

// In local and parameter memory, a frame has two bays. The kernel's parameters are in bay 1.
inline constexpr std::uint32_t kernel_parameter_bay = 1;
inline constexpr int max_call_depth = 2000;
inline constexpr std::uint32_t max_stack_bytes = 512 << 10;  ///< A thread, as on a GPU.

constexpr std::uint32_t frame_bay(int depth, bool locals) {
  return 2 * depth + (locals ? 3 : 2);
}

}  // namespace cukiln::detail::emulator
