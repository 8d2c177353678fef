#pragma once

#include <string>
#include <vector>

#include "compile/request/request.hpp"

namespace cukiln::detail {

/// The bytes of a bundle. Warnings, logs and paths are left out, and so is the source's text unless
/// the code has line information. Each image must have its recipe.
std::string make_bundle(const std::vector<Image>& images);
/// Throws `invalid-binary`.
std::vector<ImageData> read_bundle(const Source& bundle);

/// The best of a bundle's images: machine code before PTX, and the newer before the older. Throws,
/// with a list of them, if none fits. `driver` is 0.0 if there is none to suit.
ImageData choose_image(const Source& bundle, const Destination& destination, Version driver);

}  // namespace cukiln::detail
