#include "device/device.hpp"

#include "diagnostics/report.hpp"

namespace cukiln::detail {

Device::Device(DeviceInfo info)
    : info_(std::move(info)),
      architecture_(parse_architecture(info_.architecture).value_or(Architecture{})) {}

void Device::fail_foreign(DeviceTag owner, std::string_view object) const {
  const auto name = [](int index) {
    return index < 0 ? fmt::format("the emulated sm_{}", -index) : fmt::format("device {}", index);
  };
  fail(code::wrong_device,
       owner.index == tag().index
           ? fmt::format("{} belongs to another CUDA context on {}", object, name(owner.index))
           : fmt::format("{} belongs to {}, but this runs on {}", object, name(owner.index),
                         name(tag().index)),
       "make kernels, buffers, textures and streams that work together with the same engine");
}

void fail_empty(std::string_view object) {
  fail(code::invalid_handle,
       fmt::format("{} is empty: it was never made, or was moved from", object),
       "use one that an Engine made");
}

}  // namespace cukiln::detail
