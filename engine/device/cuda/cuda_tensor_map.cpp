#include <algorithm>

#include "device/cuda/cuda_device.hpp"
#include "device/tensor_map.hpp"

namespace cukiln::detail::cuda {

void CudaDevice::encode(const TensorLayout& layout, TensorMapBytes& map) {
  const auto& options = layout.options;
  std::array<std::uint64_t, 5> sizes{};
  std::array<std::uint64_t, 4> strides{};
  std::array<std::uint32_t, 5> box{};
  std::array<std::uint32_t, 5> steps{};
  const auto fill = [](const Extents& from, auto& to) {
    std::copy(from.values.begin(), from.values.end(), to.begin());
  };
  fill(options.sizes, sizes);
  fill(options.strides, strides);
  fill(options.box, box);
  fill(options.steps, steps);
  for (auto& stride : strides) stride *= layout.element->size;
  const Scope scope(*this);
  check(driver_.cuTensorMapEncodeTiled(
            map.data(), tensor_type_of<TensorType>(layout), options.sizes.values.size(),
            layout.address, sizes.data(), strides.data(), box.data(), steps.data(),
            place_of_bytes(static_cast<int>(options.interleave), 16),
            place_of_bytes(static_cast<int>(options.swizzle), 32),
            place_of_bytes(options.l2_promotion_bytes, 64), options.nan_fill ? 1 : 0),
        "making a tensor map");
}

}  // namespace cukiln::detail::cuda
