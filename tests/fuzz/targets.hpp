#pragma once

#include <string_view>

/// What libFuzzer drives (./dev fuzz), and what the tests replay. Each takes any bytes, and throws
/// std::logic_error if a reader breaks one of its promises.
namespace fuzz {

void ptx(std::string_view bytes);
/// Cubins and fatbins.
void binary(std::string_view bytes);
/// The tools' logs, and what explains them.
void log(std::string_view bytes);
/// The scanner of CUDA source, and what leaves host code out.
void source(std::string_view bytes);

}  // namespace fuzz
