#pragma once

#include <string>

#include "cukiln/options.hpp"

namespace cukiln::detail {

/// "NAME=VALUE", or "NAME" for the value 1.
inline Define parse_define(const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) return {text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

}  // namespace cukiln::detail
