#pragma once

#include <cstdint>
#include <vector>

#include "image/image.hpp"

/// From instructions back to the user's source.
namespace cukiln::detail {

/// Lines of an image's PTX, counted through all its units: an instruction's, and then those of the
/// calls that led to it. 0 stands for none.
using CallStack = std::vector<std::uint32_t>;

/// The innermost line that is in the user's code.
Place place_of(const ImageData& image, const CallStack& stack);
/// Puts a diagnostic there, and notes the user's calls that led to it.
Diagnostic blame(const ImageData& image, const CallStack& stack, Diagnostic diagnostic);

}  // namespace cukiln::detail
