#pragma once

#include <cstddef>
#include <vector>

#include "compile/adapt/preprocessed.hpp"
#include "compile/adapt/rewriting.hpp"

/// Our std::tuple and its like are libcu++'s own classes. Under nvcc they are two types.
namespace cukiln::detail {

/// Those that a program may name in both namespaces.
Words classes_named_twice(const SourceFiles& program);

/// The tokens at which an overload, a specialization or a trait would tell the two apart, in code
/// that names both.
std::vector<std::size_t> classes_told_apart(const Preprocessed& code, const TokenEdits& edits);

}  // namespace cukiln::detail
