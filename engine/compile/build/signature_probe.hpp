#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/tools/nvrtc.hpp"
#include "cukiln/signature.hpp"

/// Asks NVRTC for the C++ types of kernels' parameters, of which PTX keeps only the sizes.
namespace cukiln::detail {

/// To be included before the source.
NamedText probe_header();

/// Whether a name can stand in a name expression without reaching beyond it.
bool is_name_expression(std::string_view name);
/// The name expression for a kernel's address. `name` may end in a parameter list.
std::string address_expression(std::string_view name);
/// The name expression whose symbol describes the kernel at `address`.
std::string probe_expression(std::string_view address);
std::optional<std::vector<Parameter>> read_probe(std::string_view symbol);

}  // namespace cukiln::detail
