#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "cukiln/signature.hpp"
#include "ptx/symbols.hpp"

/// The C++ types of kernels' parameters, of which PTX keeps only the sizes.
namespace cukiln::detail {

/// To be included before the source.
NamedText probe_header();
bool is_probe(std::string_view text);

/// Whether a name can stand in a name expression without reaching beyond it.
bool is_name_expression(std::string_view name);
/// The name expression for a kernel's address. `name` may end in a parameter list.
std::string address_expression(std::string_view name);
/// The name expression whose symbol describes the kernel at `address`.
std::string probe_expression(std::string_view address);
std::optional<std::vector<Parameter>> read_probe(std::string_view symbol);

/// Sets the layout, and the fields that follow from it.
void set_layout(Parameter& parameter, SharedLayout layout);

/// Whether a kernel's mangled name says all that a probe would.
bool needs_no_probe(const Symbol& kernel);

/// The best that is known of a kernel: from its probe, else its mangled name, else its code.
Signature signature_of(const Symbol& kernel, const std::vector<Parameter>* probed);

/// "ops::fill(float*, int)".
std::string to_string(const Signature& signature);

}  // namespace cukiln::detail
