#pragma once

#include <optional>
#include <span>
#include <string>

#include "cukiln/tune.hpp"
#include "device/arguments.hpp"
#include "types/layout_pool.hpp"

namespace cukiln::detail {

/// An argument, with the best that either side knows of its type.
struct TypedArgument {
  ArgumentData data;
  View<std::byte> memory;  ///< Of a buffer or a tensor map.
  SharedLayout layout{};   ///< Of a value, or of what an address points to.
  bool is_address = false;
  bool read_only = false;

  /// Of a value.
  std::span<const std::byte> bytes() const;
};

/// Those of a candidate. Throws unless they reach the same memory as `options.arguments`.
std::vector<Argument> arguments_of(const Candidate& candidate, const TuneOptions& options);

/// `parameter` is null for an overloaded kernel, and for a buffer that is no argument.
TypedArgument typed(const Argument& argument, const Parameter* parameter);
std::vector<TypedArgument> typed_arguments(const std::vector<Argument>& arguments,
                                           const Kernel& kernel);

}  // namespace cukiln::detail
