#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/layout_pool.hpp"

/// The types in the debugging information that NVRTC writes into PTX under -G.
namespace cukiln::detail {

struct FunctionType {
  SharedLayout result{};
  std::vector<SharedLayout> parameters{};
};

struct VariableType {
  SharedLayout layout{};
  bool is_const = false;
};

/// By demangled symbol, since anonymous namespaces are not mangled alike in every compile.
struct DebugTypes {
  LayoutPool pool{};
  /// Those that are defined, and the targets of variables that point to functions.
  std::map<std::string, FunctionType> functions{};
  std::map<std::string, VariableType> variables{};
};

namespace ptx {

/// Nothing if the information is missing, malformed, or in a form that this does not know.
std::optional<DebugTypes> read_debug_types(std::string_view text);

}  // namespace ptx
}  // namespace cukiln::detail
