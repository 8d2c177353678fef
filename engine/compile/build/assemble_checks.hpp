#pragma once

#include "image/image.hpp"

namespace cukiln::detail {

/// For an image that was built without checks: sets its `checks`, and warns of what they leave out.
/// If there is anything to check, its cubin goes, and the driver has to assemble the new PTX.
/// `driver` is 0.0 if that does not matter.
void add_checks(ImageData& image, Version driver = {});

/// The same, with a new cubin.
void add_checks(ImageData& image, Options options, const CodeSettings& settings,
                const Toolkit& toolkit);

}  // namespace cukiln::detail
