#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"

/// The wording for a kernel's faults, whichever device found it.
namespace cukiln::detail {

/// Where an address lies in relation to a buffer or a variable.
struct ObjectOffset {
  std::string object{};  ///< "the buffer of argument 0", "the shared variable 'tile'".
  std::uint64_t size = 0;
  std::int64_t offset = 0;
  bool freed = false;
  const char* fix = nullptr;  ///< For an access past its end, if there is a better one than usual.
};

struct BadAccess {
  const char* noun = "";  ///< "a read".
  std::uint64_t bytes = 0;
  std::uint64_t address = 0;
  std::uint64_t alignment = bytes;
  std::optional<ObjectOffset> near{};
  std::string stray{};  ///< What the address is, if it is near nothing and is wrong.
};

inline constexpr auto from_null_pointer = "which comes from a null pointer";

/// "a read", "a write" or "an atomic update".
const char* name_access(bool is_read, bool is_write);
/// Eight bytes of an argument of `size` bytes.
std::string name_pointer(std::size_t argument, std::size_t offset, std::size_t size);
/// "the buffer of argument 0", given what `name_pointer` calls the pointers into it.
std::string name_memory(std::string_view noun, const std::vector<std::string>& pointers);
/// `space` is ".global", ".const" or ".shared"; or ".local", with the symbol of the function.
std::string name_variable(std::string_view space, std::string_view symbol);
ObjectOffset in_dynamic_shared_memory(std::uint64_t size, std::int64_t offset);

using Coordinates = std::array<std::uint32_t, 3>;
/// "block (0, 0, 0), thread (100, 0, 0)".
std::string name_thread(const Coordinates& block, const Coordinates& thread);
/// The same, after "in kernel 'k', ".
std::string name_culprit(std::string_view kernel, const Coordinates& block,
                         const Coordinates& thread);

/// "offset 400 of the buffer of argument 0 (400 bytes)".
std::string to_string(const ObjectOffset& place);

/// `use-after-free`, `out-of-bounds` or, for an access within bounds, `misaligned-address`.
Diagnostic explain_access(const BadAccess& access);
Diagnostic explain_assertion(std::string_view condition, std::string_view file, std::uint32_t line);
Diagnostic explain_trap();

}  // namespace cukiln::detail
