#include "device/device.hpp"

#include "diagnostics/report.hpp"

namespace cukiln::detail {

Device::Device(DeviceInfo info)
    : info_(std::move(info)),
      architecture_(parse_architecture(info_.architecture).value_or(Architecture{})) {}

void Device::copy_rows(const RowCopy& rows, CopyDirection direction, CUstream_st* stream) {
  for (std::size_t row = 0; row < rows.rows; ++row) {
    copy(static_cast<std::byte*>(rows.to) + row * rows.to_pitch,
         static_cast<const std::byte*>(rows.from) + row * rows.from_pitch, rows.row_bytes,
         direction, stream);
  }
}

// Through the host, between what is queued in `stream` before and after.
void Device::copy_from_peer(void* to, Device& source, const void* from, std::size_t bytes,
                            CUstream_st* stream) {
  synchronize(stream);
  std::vector<std::byte> staged(bytes);
  source.copy(staged.data(), from, bytes, CopyDirection::to_host, nullptr);
  source.synchronize(static_cast<CUstream_st*>(nullptr));
  copy(to, staged.data(), bytes, CopyDirection::to_device, stream);
  synchronize(stream);
}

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

void fail_not_managed() {
  fail(code::invalid_argument, "only managed memory can be prefetched, on a device that pages it",
       "take the buffer from Engine::allocate_managed, or leave the prefetch out");
}

}  // namespace cukiln::detail
