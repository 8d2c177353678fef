#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "cukiln/layout.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// An enumeration has the kind of its underlying type.
enum class TypeKind {
  unknown,  ///< `void`, `std::byte`, or a parameter of which a binary records only the size.
  boolean,
  integer,  ///< Of either sign: plain `char`, and integers in PTX.
  signed_integer,
  unsigned_integer,
  floating,
  pointer,
  structure,
};

/// A type in brief. A Layout has all of it.
struct Type {
  TypeKind kind = TypeKind::unknown;
  std::size_t size = 0;  ///< 0 if unknown.
  friend bool operator==(const Type&, const Type&) = default;
};

struct Parameter {
  std::string type_name{};  ///< "float const*"; for PTX, ".u64".
  Type type{};
  Type pointee{};          ///< For a pointer.
  bool read_only = false;  ///< A pointer to const.
  bool texture = false;    ///< The kernel samples it as a texture object.
  std::shared_ptr<const Layout> layout{};
};

struct Signature {
  std::string name{};    ///< As in the source: "image::scale<float>".
  std::string symbol{};  ///< As in the binary.
  std::vector<Parameter> parameters{};
};

}  // namespace cukiln::inline CUKILN_RELEASE
