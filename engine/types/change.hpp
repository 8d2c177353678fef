#pragma once

#include <optional>
#include <string>

#include "cukiln/layout.hpp"

namespace cukiln::detail {

/// How an edit has changed a type, or one that it points to: "member 'p->mass' is added to
/// 'Particle'". Nothing if stored values mean the same as before. Unlike a comparison with the
/// host's types, this goes by names too: members of one type that change places are a change, and a
/// member that is only renamed is not.
std::optional<std::string> first_change(const Layout& before, const Layout& after);

}  // namespace cukiln::detail
