#pragma once

#include <cstdint>
#include <string_view>

#include "cli/expression.hpp"
#include "cli/request.hpp"
#include "cukiln/launch.hpp"

namespace cukiln::cli {

std::uint64_t parse_size(std::string_view text, const char* option);

/// With `names`, each size is an expression.
Launch parse_launch(const Request& request, const ValueOfName& names = {});

}  // namespace cukiln::cli
