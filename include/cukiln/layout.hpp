#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

/// A type as its structure in memory. The layouts that it points to live as long as it does, and
/// may lead back to it.
struct Layout {
  /// An enumeration has the kind of its underlying type.
  enum class Kind {
    unknown,  ///< `void`, `std::byte`, an incomplete type, or bytes in a binary. It fits any type.
    boolean,
    integer,  ///< Of either sign.
    signed_integer,
    unsigned_integer,
    floating,
    pointer,
    array,
    structure,  ///< Vector types such as `float4` and `__half2` too.
    overlay,    ///< A union.
    opaque,     ///< A class whose members are not known.
  };

  struct Member {
    std::string name{};  ///< Empty for a base class or an anonymous member.
    const Layout* layout = nullptr;
    std::size_t offset = 0;
    unsigned first_bit = 0;  ///< Of a bit-field, within the byte at `offset`.
    unsigned bits = 0;       ///< Of a bit-field; otherwise 0.
  };

  Kind kind = Kind::unknown;
  std::string name{};
  std::size_t size = 0;       ///< 0 if unknown.
  std::size_t alignment = 0;  ///< 0 if unknown.
  /// Of a floating-point number: "f64", "f32", "f16", "bf16", "e4m3", "e5m2" and so on.
  std::string format{};
  const Layout* element = nullptr;  ///< Of an array, or what a pointer points to.
  bool read_only = false;           ///< A pointer to const.
  std::vector<Member> members{};    ///< In the order of their offsets.
};

}  // namespace cukiln::inline CUKILN_RELEASE
