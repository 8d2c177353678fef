#pragma once

#include "compile/request/recipe.hpp"
#include "image/image.hpp"

namespace cukiln::detail {

/// Takes the directories of this machine out of an image that `recipe` made. NVRTC writes them into
/// `__FILE__` and into line information, and has no option to map them.
void hide_paths(ImageData& image, const Recipe& recipe);

}  // namespace cukiln::detail
