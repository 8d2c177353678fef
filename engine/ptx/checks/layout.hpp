#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// What checked code and the host hand each other.
namespace cukiln::detail::ptx {

/// A kernel keeps its name and parameters, and stays unchecked. Its checked twin has this prefix.
inline constexpr std::string_view twin_prefix = "__cukiln_checked_";

/// The bounds of a pointer to no known object, which leave out the addresses around null.
inline constexpr std::uint64_t open_low = 1 << 16;
inline constexpr std::uint64_t open_high = ~std::uint64_t{0} >> 1;
/// A pointer that is null itself may be indexed much further.
inline constexpr std::uint64_t null_low = std::uint64_t{1} << 32;

/// In a cluster, the bits of a shared address above these name the block.
inline constexpr std::uint32_t shared_offset_mask = 0xFF'FFFF;

inline constexpr std::size_t barrier_bytes_per_block = 128;

/// The addresses that may be reached through a pointer: from `low` up to, but not, `high`.
struct Bounds {
  enum Object : std::uint32_t { by_address, all_shared, first_variable };

  std::uint64_t low = open_low;
  std::uint64_t high = open_high;
  std::uint32_t object = by_address;
  std::uint32_t unused = 0;
};

/// Checked kernels and all functions take one more parameter: this, and then some Bounds.
struct Context {
  std::uint64_t record = 0;    ///< The address of a FaultRecord. 0 under an unchecked kernel.
  std::uint64_t table = 0;     ///< The address of the ranges that the host knows. 0 for none.
  std::uint64_t barriers = 0;  ///< The address of zeros for each block, or 0.
  std::uint64_t launch = 0;    ///< The host's name for the launch.
  std::uint32_t shared_bytes = 0;
  std::array<std::uint32_t, 3> callers{};  ///< Sites, the innermost first.
};

/// A table is these in the order of their addresses, after one whose `from` counts them.
struct TableEntry {
  std::uint64_t from = 0;  ///< A pointer from here up to `to` is meant for this object.
  std::uint64_t to = 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

enum class Action : std::uint16_t { read, write, atomic, assertion, trap };

struct FaultRecord {
  static constexpr std::size_t text_size = 1000;

  std::uint32_t taken = 0;  ///< The first thread to set it writes the rest.
  Action action{};
  std::uint16_t alignment = 0;
  std::uint32_t bytes = 0;  ///< Of an assertion, its line.
  std::uint32_t site = 0;   ///< A line of the PTX, counted through all the units.
  std::uint64_t address = 0;
  Bounds bounds{};
  Context context{};
  std::array<std::uint32_t, 3> block{};
  std::array<std::uint32_t, 3> thread{};
  std::array<char, text_size + 8> condition{};
  std::array<char, text_size + 8> file{};
};

}  // namespace cukiln::detail::ptx
