#include "device/bad_access.hpp"

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {

std::string to_string(const Whereabouts& whereabouts) {
  return fmt::format("offset {} of {} ({})", whereabouts.offset, whereabouts.object,
                     counted(whereabouts.size, "byte"));
}

Diagnostic explain_access(const BadAccess& access) {
  const auto what = fmt::format("{} of {}", access.noun, counted(access.bytes, "byte"));
  if (!access.near) {
    return {.code = code::out_of_bounds,
            .message = fmt::format("{} at address {:#x}, {}", what, access.address, access.stray),
            .fix = "give the kernel memory of its own device, and check how it forms the address"};
  }
  const auto& near = *access.near;
  const auto where = fmt::format("{} at {}", what, to_string(near));
  if (near.freed) {
    return {.code = code::use_after_free,
            .message = where + ", which has been freed",
            .fix = "keep the memory for as long as a kernel can reach it"};
  }
  if (near.offset < 0 || near.offset + access.bytes > near.size) {
    return {.code = code::out_of_bounds,
            .message = fmt::format("{} is {}", where,
                                   near.offset < 0 ? "before its start" : "past its end"),
            .fix = near.fix != nullptr && near.offset >= 0 ? near.fix
                                                           : "check the index against the size"};
  }
  return {.code = code::misaligned_address,
          .message = fmt::format("{} is not aligned to {} bytes", where, access.bytes),
          .fix = "align the data for this type, or copy it with memcpy"};
}

}  // namespace cukiln::detail
