#include <cstring>

#include "emulator/emulated_device.hpp"

namespace cukiln::detail::emulator {
namespace {

/// What the emulator keeps in the bytes of a tensor map, which are opaque to kernels.
struct EmulatedTensorMap {
  void* address;
  std::array<std::uint64_t, 5> sizes;
  std::array<std::uint64_t, 4> stride_bytes;
  std::array<std::uint16_t, 5> box;
  std::array<std::uint8_t, 5> steps;
  std::uint8_t rank;
  std::uint8_t element_bytes;
  std::uint8_t swizzle_bytes;
  std::uint8_t interleave_bytes;
  bool nan_fill;
  bool tf32;
  std::array<char, 5> format;  // Of a float.
};
static_assert(sizeof(EmulatedTensorMap) <= sizeof(TensorMapBytes));

}  // namespace

void EmulatedDevice::encode(const TensorLayout& layout, TensorMapBytes& map) {
  const auto& options = layout.options;
  EmulatedTensorMap own;
  std::memset(&own, 0, sizeof own);
  own.address = layout.address;
  own.rank = options.sizes.values.size();
  own.element_bytes = layout.element->size;
  for (std::size_t i = 0; i < own.rank; ++i) {
    own.sizes.at(i) = options.sizes.values[i];
    own.box.at(i) = options.box.values[i];
    own.steps.at(i) = options.steps.values[i];
    if (i > 0) own.stride_bytes.at(i - 1) = options.strides.values[i - 1] * own.element_bytes;
  }
  own.swizzle_bytes = static_cast<std::uint8_t>(options.swizzle);
  own.interleave_bytes = static_cast<std::uint8_t>(options.interleave);
  own.nan_fill = options.nan_fill;
  own.tf32 = options.tf32;
  layout.element->format.copy(own.format.data(), own.format.size() - 1);
  std::memcpy(map.data(), &own, sizeof own);
}

}  // namespace cukiln::detail::emulator
