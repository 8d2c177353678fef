#pragma once

#include <string_view>

namespace cukiln::detail {

/// What a tool's message says. One may be of several kinds. Some kinds have a subject, named here.
enum class MessageKind {
  // Syntax, from NVRTC's front end.
  syntax_error,
  expected_token,
  expected_brace,
  expected_colon,
  expected_semicolon,
  expected_declaration,
  expected_expression,
  expected_file_name,
  unrecognized_token,
  unclosed_quote,
  statement_expression,
  function_read_as_variable,
  cpp20_feature,

  // Names, types and calls.
  undefined_identifier,  ///< The identifier.
  undefined_name,
  incomplete_type,
  erroneous_type,  ///< It has a type that an earlier error has spoilt.
  incompatible_declaration,
  linkage,
  c_linkage,
  overloaded_function,  ///< The function.
  ambiguous_call,
  too_few_arguments,
  no_matching_warp_function,
  no_matching_operator,

  // What only a host has.
  host_declaration,
  dynamic_initializer,
  host_runtime,  ///< That, an exception, or run-time type information.
  launch_of_function,
  needs_relocatable_code,

  // What the source itself asks for, and warnings.
  failed_assertion,
  error_directive,
  warning_directive,
  deprecation,
  unused_or_skipped,

  // Notes.
  argument_types,  ///< The types.
  built_in_candidate,
  rejected_candidate,
  instantiation,  ///< The instance.

  // The assembler and the linker.
  unresolved_function,  ///< Its symbol.
  unresolved_variable,
  defined_twice,
  needs_version,         ///< The version.
  version_lacks_target,  ///< The architecture.
  operand_mismatch,
  non_ascii,
  too_much_shared_data,
  too_much_local_data,
  too_many_parameters,
  needs_target,  ///< The architecture.
  wrong_target,
  unknown_symbol,
  ptx_syntax_error,
  bad_option,
  too_much_constant_data,
  at_ptx_line,   ///< The line's number.
  about_symbol,  ///< The symbol.
  about_entry,   ///< The kernel's symbol.
  entry_limit,   ///< The kernel's name, once it is demangled.

  // For a whole log.
  stopped_early,
  unusable_precompiled_header,
  failed_probe,
  too_many_registers,
};

bool is_kind(std::string_view text, MessageKind kind);
/// Empty if the text is not of that kind.
std::string_view subject_of(std::string_view text, MessageKind kind);

}  // namespace cukiln::detail
