#include <cstring>

#include "device/tensor_map.hpp"
#include "emulator/emulated_device.hpp"
#include "emulator/memory/tensor_map.hpp"

namespace cukiln::detail::emulator {

static_assert(sizeof(TensorMapFields) <= sizeof(TensorMapBytes));

void EmulatedDevice::encode(const TensorLayout& layout, TensorMapBytes& map) {
  const auto& options = layout.options;
  TensorMapFields own;
  std::memset(&own, 0, sizeof own);
  own.address = reinterpret_cast<std::uintptr_t>(layout.address);
  own.last_dimension = options.sizes.values.size() - 1;
  for (std::size_t i = 0; i <= own.last_dimension; ++i) {
    own.sizes.at(i) = options.sizes.values[i];
    own.box.at(i) = options.box.values[i];
    own.steps.at(i) = options.steps.values[i];
    if (i > 0) own.stride_bytes.at(i - 1) = options.strides.values[i - 1] * layout.element->size;
  }
  own.element = tensor_type_of<TensorMapFields::Element>(layout);
  own.interleave = place_of_bytes(static_cast<int>(options.interleave), 16);
  own.swizzle = place_of_bytes(static_cast<int>(options.swizzle), 32);
  own.nan_fill = options.nan_fill ? 1 : 0;
  std::memcpy(map.data(), &own, sizeof own);
}

}  // namespace cukiln::detail::emulator
