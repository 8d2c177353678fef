#pragma once

#include <cstdint>
#include <string_view>

#include "cli/expression.hpp"
#include "cli/request.hpp"
#include "cukiln/image.hpp"
#include "cukiln/launch.hpp"

namespace cukiln::cli {

std::uint64_t parse_size(std::string_view text, const char* option);

/// With `names`, each size is an expression.
Launch parse_launch(const Request& request, const ValueOfName& names = {});

/// Throws for a size such as "65,536", unless the kernel reads an index in its last dimension.
void check_thousands(const Request& request, const Image& image, const std::string& symbol);

}  // namespace cukiln::cli
