#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cukiln::cli {

using ValueOfName = std::function<std::int64_t(std::string_view name)>;

/// Evaluates C's `|| && == != < <= > >= + - * / %` and parentheses over names and whole numbers.
/// Throws `invalid-option`, naming `option`, for wrong syntax, overflow and division by zero.
std::int64_t evaluate(std::string_view text, const char* option, const ValueOfName& value_of);

}  // namespace cukiln::cli
