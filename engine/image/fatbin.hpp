#pragma once

#include <string>
#include <string_view>

#include "toolkit/architecture.hpp"

namespace cukiln::detail {

bool has_fatbin_magic(std::string_view bytes);

/// The entry that suits `target` best, unpacked: the newest cubin that runs there, or else the
/// newest PTX. It is taken out here so that it gets the same checks as any other input.
std::string extract_from_fatbin(const std::string& file, std::string_view bytes,
                                Architecture target, bool prefer_ptx = false);

}  // namespace cukiln::detail
