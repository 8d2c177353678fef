#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cukiln::detail::emulator {

/// What the emulator keeps in the bytes of a tensor map, which are opaque to kernels. The modes
/// have the numbers that `tensormap.replace` gives them.
struct TensorMapFields {
  enum Element : std::uint8_t {
    u8,
    u16,
    u32,
    s32,
    u64,
    s64,
    f16,
    f32,
    f32_ftz,
    f64,
    bf16,
    tf32,
    tf32_ftz
  };

  std::uint64_t address;
  std::uint64_t unused;  ///< CUTLASS clears a bit here, to correct the driver's maps.
  std::array<std::uint64_t, 5> sizes;
  std::array<std::uint64_t, 4> stride_bytes;
  std::array<std::uint16_t, 5> box;
  std::array<std::uint8_t, 5> steps;
  std::uint8_t last_dimension;
  std::uint8_t element;
  std::uint8_t interleave;
  std::uint8_t swizzle;
  std::uint8_t nan_fill;

  /// In PTX's words.
  std::string_view type() const {
    constexpr auto types =
        std::to_array<std::string_view>({".u8", ".u16", ".u32", ".s32", ".u64", ".s64", ".f16",
                                         ".f32", ".f32", ".f64", ".bf16", ".f32", ".f32"});
    return element < types.size() ? types[element] : "";
  }
};

/// Where a swizzle over rows of `span` bytes puts an address.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t span) {
  return address ^ (address / 128 & (span / 16 - 1)) * 16;
}

}  // namespace cukiln::detail::emulator
