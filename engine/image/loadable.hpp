#pragma once

#include "image/image.hpp"

namespace cukiln::detail {

enum class CodeForm { cubin, ptx };

/// The cubin if it runs on this GPU, else the PTX if the driver can compile it. Throws otherwise,
/// because the driver's own refusal gives no reason.
CodeForm choose_code(const ImageData& image, Architecture gpu, Version driver);

}  // namespace cukiln::detail
