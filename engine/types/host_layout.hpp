#pragma once

#include "cukiln/host_type.hpp"
#include "types/layout_pool.hpp"

namespace cukiln::detail {

/// Makes the layout at the first call for a type, and sets the type's digest.
SharedLayout layout_of(const HostType& type);

/// For a type that is made at run time. Returns the digest by which `layout_of` finds it.
std::uint64_t add_host_layout(const SharedLayout& layout);

/// Whether there is no `first_difference`. It remembers, and then allocates nothing. `owner` keeps
/// `wanted` alive.
bool layouts_agree(const HostType& given, const Layout& wanted, const SharedLayout& owner);

}  // namespace cukiln::detail
