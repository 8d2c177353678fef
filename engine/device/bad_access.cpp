#include "device/bad_access.hpp"

#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {

const char* name_access(bool is_read, bool is_write) {
  return is_read ? "a read" : is_write ? "a write" : "an atomic update";
}

std::string name_pointer(std::size_t argument, std::size_t offset, std::size_t size) {
  return size == 8 ? fmt::format("argument {}", argument)
                   : fmt::format("the pointer at byte {} of argument {}", offset, argument);
}

std::string name_memory(std::string_view noun, const std::vector<std::string>& pointers) {
  return pointers.empty() ? fmt::format("a {} that is no argument", noun)
                          : fmt::format("the {} of {}", noun, join(pointers, " and "));
}

std::string name_variable(std::string_view space, std::string_view symbol) {
  const auto name = demangle(symbol);
  if (space == ".local")
    return fmt::format("the local variables of '{}'", split_function(name).name);
  if (space != ".shared")
    return fmt::format("the {} '{}'", space == ".const" ? "constant" : "variable", name);
  const auto function_end = name.rfind("::");  // "kernel(float*)::tile"
  return fmt::format("the shared variable '{}'",
                     function_end == std::string::npos ? name : name.substr(function_end + 2));
}

ObjectOffset in_dynamic_shared_memory(std::uint64_t size, std::int64_t offset) {
  return {.object = "the dynamic shared memory",
          .size = size,
          .offset = offset,
          .fix = "check the index, or ask for more (Launch::shared_bytes, or --shared)"};
}

std::string name_thread(const Coordinates& block, const Coordinates& thread) {
  return fmt::format("block ({}, {}, {}), thread ({}, {}, {})", block[0], block[1], block[2],
                     thread[0], thread[1], thread[2]);
}

std::string name_culprit(std::string_view kernel, const Coordinates& block,
                         const Coordinates& thread) {
  return fmt::format("in kernel '{}', {}", kernel, name_thread(block, thread));
}

std::string to_string(const ObjectOffset& place) {
  return fmt::format("offset {} of {} ({})", place.offset, place.object,
                     counted(place.size, "byte"));
}

Diagnostic explain_access(const BadAccess& access) {
  const auto what = fmt::format("{} of {}", access.noun, counted(access.bytes, "byte"));
  const auto misaligned = [&access](const std::string& where) {
    return Diagnostic{
        .code = code::misaligned_address,
        .message = fmt::format("{} is not aligned to {} bytes", where, access.alignment),
        .fix = "align the data for this type, or copy it with memcpy"};
  };
  if (!access.near) {
    if (access.stray.empty())
      return misaligned(fmt::format("{} at address {:#x}", what, access.address));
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
  return misaligned(where);
}

Diagnostic explain_assertion(std::string_view condition, std::string_view file,
                             std::uint32_t line) {
  return {.code = code::assertion_failed,
          .message = fmt::format("the assertion '{}' failed", condition),
          .notes = {fmt::format("it stands at {}:{}", file, line)},
          .fix = "correct the kernel or its input"};
}

Diagnostic explain_trap() {
  return {.code = code::kernel_fault,
          .message = "the kernel trapped",
          .fix = "look at the condition that leads to this line"};
}

}  // namespace cukiln::detail
