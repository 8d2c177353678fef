#pragma once

#include <string>
#include <string_view>

#include "cukiln/signature.hpp"
#include "types/layout_pool.hpp"

/// The layouts that a name or a Type tells, with no help from the compiler.
namespace cukiln::detail {

/// For a class whose members hide what it is: `__half`, `__nv_fp8x4_e4m3`, and their likes in other
/// libraries. Null for any other name, or another size.
const Layout* number_class(const LayoutPool& pool, std::string_view name, std::size_t size);

/// For C++'s and CUDA's own types and pointers to them, as the demangler spells them. Otherwise
/// null.
const Layout* layout_named(const LayoutPool& pool, std::string_view name);

/// A struct is opaque, and a pointer's target unknown.
const Layout& layout_of(const LayoutPool& pool, Type type, std::string name);

/// As much as the rest of a parameter tells. `alignment` is that of a struct or a pointer's target.
SharedLayout layout_of(const Parameter& parameter, std::size_t alignment = 0);

/// An array has the type of its elements.
Type brief_type(const Layout& layout);

/// The largest of its scalars' alignments.
std::size_t natural_alignment(const Layout& layout);

}  // namespace cukiln::detail
