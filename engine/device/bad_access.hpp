#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cukiln/diagnostic.hpp"

/// The wording for a kernel's bad memory access, whichever device found it.
namespace cukiln::detail {

/// Where an address lies in relation to a buffer or a variable.
struct Whereabouts {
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
  std::optional<Whereabouts> near{};
  std::string stray{};  ///< What the address is, if it is near nothing.
};

/// "offset 400 of the buffer of argument 0 (400 bytes)".
std::string to_string(const Whereabouts& whereabouts);

/// `use-after-free`, `out-of-bounds` or, for an access within bounds, `misaligned-address`.
Diagnostic explain_access(const BadAccess& access);

}  // namespace cukiln::detail
