#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "image/source_map.hpp"

/// What a message of NVRTC's front end is about, where its kind alone does not tell.
namespace cukiln::detail {

struct MissingName {
  std::string scope;  ///< The namespace or class that lacks it; empty if it has no qualifier.
  std::string name;
};

/// The name in "identifier "x" is undefined" and its like.
std::optional<MissingName> missing_name_of(const LogMessage& message, const SourceMap& sources);
/// The header in "cannot open source file ...", or nothing.
std::string missing_header_of(const LogMessage& message);
/// The last name in each quoted part: `f` for "ns::f(int)".
std::vector<std::string_view> quoted_names(std::string_view text);

/// The function in "function "f" was referenced but not defined", or nothing.
std::string_view undefined_function_of(const LogMessage& message);
/// The option that would let NVRTC take a type that it has refused, or nothing.
std::string option_asked_for_by(const LogMessage& message);
/// NVRTC puts the name expressions into a file of their own, in an order of its own.
bool is_in_name_expression(const LogMessage& message);
bool is_about_expression(const LogMessage& message, std::string_view expression);

}  // namespace cukiln::detail
