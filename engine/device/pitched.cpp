#include "cukiln/pitched.hpp"

#include "device/copies.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// Returns whether there is anything to copy.
bool require_dense_rows(const Rows& rows, std::size_t count) {
  if (count == rows.width * rows.height) return count > 0;
  fail(code::invalid_argument,
       fmt::format("cannot copy between {} x {} elements on the device and {} on the host",
                   rows.width, rows.height, count),
       "give the host width x height elements");
}

/// Whether any row of one lies over a row of the other.
bool rows_overlap(const RowCopy& copy) {
  auto to = reinterpret_cast<std::uintptr_t>(copy.to);
  auto from = reinterpret_cast<std::uintptr_t>(copy.from);
  const auto last_to = to + (copy.rows - 1) * copy.to_pitch;
  const auto last_from = from + (copy.rows - 1) * copy.from_pitch;
  if (last_to + copy.row_bytes <= from || last_from + copy.row_bytes <= to) return false;
  while (to <= last_to && from <= last_from) {
    if (std::max(to, from) - std::min(to, from) < copy.row_bytes) return true;
    to < from ? to += copy.to_pitch : from += copy.from_pitch;
  }
  return false;
}

}  // namespace

void Rows::require_fit() const {
  const auto size = memory.bytes / element_size;
  if (width == 0 || height == 0 ||
      (width <= pitch && width <= size && height - 1 <= (size - width) / pitch))
    return;
  fail(code::invalid_argument,
       fmt::format("{} of {}, {} apart, do not fit side by side in a view of {}",
                   counted(height, "row"), counted(width, "element"), pitch, size),
       "give a pitch, in elements, of at least the width, and memory for all the rows");
}

void Rows::read(void* host, std::size_t count, const StreamRef* stream) const {
  if (!require_dense_rows(*this, count)) return;
  const auto row = width * element_size;
  queue_on(*memory.device, memory, {}, stream, [&](void* from, void*, CUstream_st* handle) {
    memory.device->copy_rows({host, row, from, pitch * element_size, row, height},
                             CopyDirection::to_host, handle);
  });
}

void Rows::write(const void* host, std::size_t count, const StreamRef* stream) const {
  if (!require_dense_rows(*this, count)) return;
  const auto row = width * element_size;
  queue_on(*memory.device, memory, {}, stream, [&](void* to, void*, CUstream_st* handle) {
    memory.device->copy_rows({to, pitch * element_size, host, row, row, height},
                             CopyDirection::to_device, handle);
  });
}

void Rows::copy_from(const Rows& source, const StreamRef* stream) const {
  if (width != source.width || height != source.height) {
    fail(code::invalid_argument,
         fmt::format("cannot copy {} x {} elements to {} x {}", source.width, source.height, width,
                     height),
         "give both sides the same width and height");
  }
  if (width == 0 || height == 0) return;
  auto& device = *memory.device;
  device.require_own(device_of(source.memory.owner), "the source of the copy");
  queue_on(device, memory, source.memory, stream, [&](void* to, void* from, CUstream_st* handle) {
    if (to == from && pitch == source.pitch) return;
    const RowCopy copy{
        to, pitch * element_size, from, source.pitch * element_size, width * element_size, height};
    if (rows_overlap(copy)) fail_overlap();
    device.copy_rows(copy, CopyDirection::on_device, handle);
  });
}

}  // namespace cukiln::detail
