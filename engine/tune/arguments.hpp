#pragma once

#include <optional>
#include <span>
#include <string>

#include "cukiln/tune.hpp"
#include "types/layout_pool.hpp"

namespace cukiln::detail {

/// The private parts of an Argument.
struct ArgumentAccess {
  static const ArgumentData& data_of(const Argument& argument) { return argument.data_; }
  static View<std::byte> memory_of(const Argument& argument) {
    return View<std::byte>(argument.memory_);
  }
};

/// An argument, with the best that either side knows of its type.
struct TypedArgument {
  ArgumentData data;
  View<std::byte> memory;  ///< Of a buffer.
  SharedLayout layout{};   ///< Of a value, or of what an address points to.
  bool is_address = false;
  bool read_only = false;

  /// Of a value.
  std::span<const std::byte> bytes() const;
};

/// `parameter` is null for an overloaded kernel, and for a buffer that is no argument.
TypedArgument typed(const Argument& argument, const Parameter* parameter);
std::vector<TypedArgument> typed_arguments(const std::vector<Argument>& arguments,
                                           const Kernel& kernel);

}  // namespace cukiln::detail
