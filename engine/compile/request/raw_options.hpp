#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

/// Reading the options that users pass on to NVRTC and nvJitLink.
namespace cukiln::detail {

using OptionNames = std::initializer_list<std::string_view>;

/// Whether `option` is one of `names`, with one dash or two, and with or without a value.
bool is_option(std::string_view option, OptionNames names);
bool is_on(const std::vector<std::string>& options, OptionNames names);
/// What follows the name; empty if nothing does.
std::string_view value_of_option(std::string_view option);
/// The values in "-Ix", "-I=x", "-I x", and "-I" followed by "x".
std::vector<std::string> values_of(const std::vector<std::string>& options, OptionNames names);

/// Each option with its value in one element.
std::vector<std::string> whole_options(const std::vector<std::string>& options);
/// Whole options of which the later overrides the earlier have the same setting. That of a macro is
/// "D" and its name.
std::string setting_of(const std::string& option);

}  // namespace cukiln::detail
