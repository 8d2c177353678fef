#pragma once

#include <string>
#include <vector>

#include "cukiln/signature.hpp"
#include "ptx/symbols.hpp"

namespace cukiln::detail {

/// Sets the layout, and the fields that follow from it.
void set_layout(Parameter& parameter, SharedLayout layout);

/// Whether a kernel's mangled name says all that a probe would.
bool needs_no_probe(const Symbol& kernel);

/// The best that is known of a kernel: from its probe, else its mangled name, else its code.
Signature signature_of(const Symbol& kernel, const std::vector<Parameter>* probed);

/// "ops::fill(float*, int)".
std::string to_string(const Signature& signature);

}  // namespace cukiln::detail
