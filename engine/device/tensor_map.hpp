#pragma once

#include <bit>

#include "cukiln/tensor_map.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Holds the options against each rule of cuTensorMapEncodeTiled, and against the memory's size.
TensorLayout plan_tensor_map(const DeviceInfo& device, void* address, std::size_t bytes,
                             const HostType& element, TensorMapOptions options);

/// The driver and PTX count 0, `least`, twice that and so on from 0.
inline int place_of_bytes(int bytes, int least) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(bytes / least)));
}

/// The driver and PTX each have a `Type` with numbers of their own. Only a reduction cares for the
/// sign, and TMA has none of fewer than 32 bits.
template <class Type>
Type tensor_type_of(const TensorLayout& layout) {
  const auto& element = *layout.element;
  if (element.format == "f16") return Type::f16;
  if (element.format == "bf16") return Type::bf16;
  if (element.format == "f32") return layout.options.tf32 ? Type::tf32 : Type::f32;
  if (element.format == "f64") return Type::f64;
  if (element.size <= 2) return element.size == 1 ? Type::u8 : Type::u16;
  if (element.kind == Layout::Kind::signed_integer)
    return element.size == 4 ? Type::s32 : Type::s64;
  return element.size == 4 ? Type::u32 : Type::u64;
}

}  // namespace cukiln::detail
