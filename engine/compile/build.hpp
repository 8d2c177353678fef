#pragma once

#include "compile/image.hpp"
#include "compile/workshop.hpp"

namespace cukiln::detail {

/// The way from sources to an image: compile, validate, and link if needed.
ImageData build_image(Workshop& workshop, const Source& source, const Destination& destination,
                      const Options& options, bool line_info);

bool has_cuda_source(const Source& source, const Options& options);

}  // namespace cukiln::detail
