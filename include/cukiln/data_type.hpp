#pragma once

#include <cstddef>

#include "cukiln/host_type.hpp"
#include "cukiln/layout.hpp"

namespace cukiln::detail {
struct MadeType;
}

namespace cukiln::inline CUKILN_RELEASE {

/// A host type that is known only at run time, as in a binding for another language. It is compared
/// with the device's types as a C++ type is. It is one pointer, to a record that is never freed.
class CUKILN_API DataType {
 public:
  /// Bytes, which pass for any type.
  DataType();
  /// Copies the layout, with all that it leads to. Throws if that is no possible type.
  explicit DataType(const Layout& layout);

  const Layout& layout() const noexcept;
  std::size_t size() const noexcept { return layout().size; }
  /// Whether they were made from the same layouts, names included.
  friend bool operator==(DataType, DataType) = default;

 private:
  friend class Argument;
  friend class Engine;
  friend class Module;
  const detail::HostType& host_type(bool is_const) const noexcept;

  const detail::MadeType* made_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
