#include "compile/messages/message_kind.hpp"

#include <array>
#include <optional>

namespace cukiln::detail {
namespace {

/// A '*' at either end stands for any text, and "{}" for the subject. In "{}*" that is one word.
struct Wording {
  MessageKind kind;
  std::string_view pattern;
};

constexpr auto wordings = [] {
  using enum MessageKind;
  return std::to_array<Wording>({
      {syntax_error, "expected *"},
      {syntax_error, "unrecognized token"},
      {expected_token, "expected *"},
      {expected_brace, "expected a \"}\""},
      {expected_colon, "expected a \":\""},
      {expected_semicolon, "expected a \";\""},
      {expected_declaration, "expected a declaration"},
      {expected_expression, "expected an expression"},
      {expected_file_name, "expected a file name"},
      {unrecognized_token, "*unrecognized token*"},
      {unclosed_quote, "missing closing quote"},
      {statement_expression, "*statement expression*"},
      {function_read_as_variable, "*does not apply here"},
      {function_read_as_variable, "*not allowed in JIT mode*"},
      {function_read_as_variable, "incomplete type \"void\" is not allowed"},
      {cpp20_feature, "*C++20*"},
      {cpp20_feature, "*\"auto\"*"},
      {cpp20_feature, "*nontype template parameter*"},
      {cpp20_feature, "*argument list for variable template*"},

      {undefined_identifier, "identifier \"{}\" is undefined"},
      {undefined_name, "*is undefined*"},
      {incomplete_type, "incomplete type is not allowed"},
      {incomplete_type, "incomplete type \"*"},
      {erroneous_type, "*<error*"},
      {incompatible_declaration, "*is incompatible with*"},
      {linkage, "*linkage*"},
      {c_linkage, "*\"C\" linkage*"},
      {overloaded_function, "*overloaded function \"{}\"*"},
      {ambiguous_call, "more than one instance of overloaded function*"},
      {too_few_arguments, "too few arguments*"},
      {no_matching_warp_function, "*_sync\" matches*"},
      {no_matching_operator, "no operator*"},

      {host_declaration, "*not allowed in JIT mode*"},
      {dynamic_initializer, "*dynamic initialization*"},
      {dynamic_initializer, "*in-class initializer*"},
      {host_runtime, "*dynamic initialization*"},
      {host_runtime, "*in-class initializer*"},
      {host_runtime, "*exception handling*"},
      {host_runtime, "*typeid*"},
      {host_runtime, "*dynamic_cast*"},
      {launch_of_function, "*not __global__ cannot be launched*"},
      {needs_relocatable_code, "identifier \"cuda*"},  // Only such code has the device's runtime.
      {needs_relocatable_code, "*Unresolved extern*"},
      {needs_relocatable_code, "*device-side kernel launch*"},
      {needs_relocatable_code, "*separate compilation*"},

      {failed_assertion, "static assertion*"},
      {error_directive, "#error*"},
      {warning_directive, "#warning*"},
      {deprecation, "*deprecated*"},
      {unused_or_skipped, "*never referenced*"},
      {unused_or_skipped, "*never used*"},
      {unused_or_skipped, "*parsing restarts*"},

      {argument_types, "argument types are: {}"},
      {argument_types, "operand types are: {}"},
      {built_in_candidate, "built-in operator*"},
      {rejected_candidate, "*does not match because*"},
      {instantiation, "*\"{}\"*"},

      {unresolved_function, "*Unresolved extern function '{}'*"},
      {unresolved_variable, "Unresolved extern variable*"},
      {defined_twice, "*symbol multiply defined*"},
      {needs_version, "*requires PTX ISA .version {}*"},
      {version_lacks_target, "*does not support .target {}"},
      {operand_mismatch, "Arguments mismatch*"},
      {non_ascii, "Unexpected non-ASCII character*"},
      {too_much_shared_data, "*too much shared data*"},
      {too_much_local_data, "*too much local data*"},
      {too_many_parameters, "*too much parameter space*"},
      {needs_target, "*requires .target {}*"},
      {wrong_target, "*supported on .target*"},
      {wrong_target, "*cannot be compiled for architecture*"},
      {unknown_symbol, "Unknown symbol*"},
      {ptx_syntax_error, "Parsing error*"},
      {bad_option, "*option*"},
      {too_much_constant_data, "*constant data*"},
      {at_ptx_line, "* on line {}"},
      {about_symbol, "*'{}'*"},
      {about_entry, "*for entry {}*"},
      {entry_limit, "*for entry {} is *"},

      {stopped_early, "*Compilation terminated*"},
      {unusable_precompiled_header, "*precompiled header*"},
      {unusable_precompiled_header, "*temporary file*"},
      {failed_probe, "*instantiation of class \"__cukiln*"},
      {too_many_registers, "*regcount*"},
  });
}();

/// Gives the subject, which is empty if the pattern has none.
std::optional<std::string_view> match_wording(std::string_view text, std::string_view pattern) {
  constexpr auto none = std::string_view::npos;
  const bool starts_anywhere = pattern.starts_with('*');
  const bool ends_anywhere = pattern.ends_with('*');
  pattern.remove_prefix(starts_anywhere ? 1 : 0);
  pattern.remove_suffix(ends_anywhere ? 1 : 0);
  const auto gap = pattern.find("{}");
  if (gap == none && !ends_anywhere) {
    if (starts_anywhere ? text.ends_with(pattern) : text == pattern) return "";
    return std::nullopt;
  }
  const auto before = pattern.substr(0, gap);
  const auto start = starts_anywhere ? text.find(before) : text.starts_with(before) ? 0 : none;
  if (start == none) return std::nullopt;
  if (gap == none) return "";

  text.remove_prefix(start + before.size());
  const auto after = pattern.substr(gap + 2);
  if (ends_anywhere && after.empty()) return text.substr(0, text.find(' '));
  const auto end = ends_anywhere           ? text.find(after)
                   : text.ends_with(after) ? text.size() - after.size()
                                           : none;
  if (end == none) return std::nullopt;
  return text.substr(0, end);
}

std::optional<std::string_view> match_kind(std::string_view text, MessageKind kind) {
  for (const auto& wording : wordings) {
    if (wording.kind != kind) continue;
    if (const auto subject = match_wording(text, wording.pattern)) return subject;
  }
  return std::nullopt;
}

}  // namespace

bool is_kind(std::string_view text, MessageKind kind) {
  return match_kind(text, kind).has_value();
}

std::string_view subject_of(std::string_view text, MessageKind kind) {
  return match_kind(text, kind).value_or("");
}

}  // namespace cukiln::detail
