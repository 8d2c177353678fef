#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/source/outline.hpp"

/// What nvcc and NVRTC read differently, and how to write it so that NVRTC reads it as nvcc does.
namespace cukiln::detail {

struct Respelling {
  std::string_view token;  ///< It points into the source.
  std::string text;
};

/// The macros that stand for an attribute.
Words attribute_macros_of(const std::vector<const Outline*>& outlines);

std::vector<Respelling> respellings_of(const Outline& outline, const Words& attribute_macros);

}  // namespace cukiln::detail
