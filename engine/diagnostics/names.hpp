#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/host_type.hpp"

/// From symbols to the names that users wrote.
namespace cukiln::detail {

/// "ops::fill(float*, int)", without the namespaces that the compiler invents. A symbol that is not
/// mangled comes back as it is.
std::string demangle(std::string_view symbol);

/// "const float".
std::string name_of(const HostType& type);

struct FunctionName {
  std::string name;  ///< Qualified, with template arguments and without the return type.
  std::optional<std::vector<std::string>> parameters;  ///< Absent if there is no parameter list.
};

/// Takes apart "void ops::fill<int>(int*, int)".
FunctionName split_function(std::string_view declaration);

/// Splits at the commas that are inside no brackets.
std::vector<std::string> split_list(std::string_view list);

/// A spelling in which spacing and the side that `const` stands on make no difference.
std::string canonical_spelling(std::string_view name);

}  // namespace cukiln::detail
