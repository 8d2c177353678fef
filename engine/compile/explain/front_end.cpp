#include "compile/explain/front_end.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/library_tables.hpp"
#include "compile/explain/characters.hpp"
#include "compile/explain/follow_on_errors.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/explain/missing_header.hpp"
#include "compile/explain/missing_name.hpp"
#include "compile/explain/syntax.hpp"
#include "compile/messages/hints.hpp"
#include "compile/messages/readable.hpp"

namespace cukiln::detail {
namespace {

bool names_vector_type(std::string_view text) {
  const auto tokens = tokenize(text);
  return std::any_of(tokens.begin(), tokens.end(), [](const SourceToken& token) {
    return contains("234", token.text.substr(token.text.size() - 1)) &&
           is_listed(token.text.substr(0, token.text.size() - 1),
                     "char uchar short ushort int uint long ulong longlong ulonglong float double");
  });
}

}  // namespace

std::vector<Diagnostic> FrontEndExplainer::explain(const std::vector<LogMessage>& messages) {
  for (const auto& message : messages) {
    if (const auto missing = missing_name_of(message, program_.sources()))
      missing_names_.insert(missing->name);
    if (message.line != 0 || !message.is(MessageKind::expected_brace)) continue;
    // All after the brace was misread.
    if (auto brace = explain_unclosed_brace(program_)) return {std::move(*brace)};
  }
  std::vector<Diagnostic> diagnostics;
  FollowOnErrors follow_ons(messages, program_.sources());
  for (const auto& message : messages) {
    if (diagnostics.size() == max_diagnostics) break;
    if (follow_ons.follows_from_another(message)) continue;
    auto diagnostic = explain_one(message);
    if (follow_ons.admit(message, diagnostic)) diagnostics.push_back(std::move(diagnostic));
  }
  return diagnostics;
}

std::string FrontEndExplainer::note_of(const LogNote& note) const {
  if (note.file.empty() || contains(note.file, "__nv_") || contains(note.file, library_prefix))
    return readable(note.text);
  return fmt::format("{}: {}", to_string(program_.sources().place(note.file, note.line, 0)),
                     readable(note.text));
}

Diagnostic FrontEndExplainer::plainly(const LogMessage& error) {
  auto diagnostic = at(program_.sources().place(error.file, error.line, error.column),
                       {error.severity, code::compile_error, readable(error.text)});
  blame_user(error, false, diagnostic);
  return diagnostic;
}

Diagnostic FrontEndExplainer::explain_one(const LogMessage& message, int depth) {
  const auto spot = program_.locate(message);
  const bool is_error = message.severity == Severity::error;
  const auto missing = is_error ? missing_name_of(message, program_.sources()) : std::nullopt;
  if (const auto cause = is_error && depth == 0 ? adapter_.cause_of(message) : std::nullopt) {
    const auto use = plainly(message);
    return explain_exclusion(*cause, Place{use.file, use.line, use.column, use.source_line});
  }
  if (spot && is_error) {
    if (const auto& refusal = program_.files()[spot->file].refusal) return *refusal;
    if (auto pasted = explain_pasted_text(message, program_, *spot)) return *pasted;
    if (auto syntax = explain_syntax(message, program_, *spot)) return *syntax;
    if (auto macro = explain_header_macro(message, *spot)) return *macro;
  }
  if (message.is(MessageKind::launch_of_function)) {
    if (auto launch = explain_launch_of_function(program_)) return *launch;
  }

  auto place = program_.sources().place(message.file, message.line, message.column);
  if (message.line == 0) {
    const auto text = program_.files()[0].text();
    place = program_.place({0, text.find_last_not_of(" \t\r\n") + 1});
  }
  const auto header = missing_header_of(message);
  if (const auto name = place.source_line.find_first_of("<\"");
      !header.empty() && name != std::string::npos)
    place = program_.sources().place(message.file, message.line, static_cast<int>(name) + 1);
  auto diagnostic =
      at(std::move(place),
         !header.empty()
             ? explain_missing_header(header, message.file, program_, toolkit_)
             : Diagnostic{message.severity, is_error ? code::compile_error : code::compile_warning,
                          readable(message.text)});
  if (missing) {
    if (!contains(diagnostic.message, '"' + missing->name + '"') &&
        !diagnostic.message.starts_with(missing->name))
      diagnostic.message = fmt::format("identifier \"{}\" is undefined", missing->name);
    explain_missing_name(*missing, {missing_names_.begin(), missing_names_.end()}, program_,
                         includes_, diagnostic);
  } else if (header.empty() && !apply_hint(message.text, diagnostic) &&
             message.is(MessageKind::syntax_error)) {
    diagnostic.fix = "check the punctuation here and just before";
  }
  for (const auto& note : message.notes) {
    if (note.is(MessageKind::argument_types)) {
      if (diagnostic.message.ends_with(':')) diagnostic.message.pop_back();
      diagnostic.message += ": " + readable(note.subject(MessageKind::argument_types));
    } else if (!note.is(MessageKind::built_in_candidate)) {
      diagnostic.notes.push_back(note_of(note));
    }
  }
  if (message.is(MessageKind::no_matching_operator) && names_vector_type(diagnostic.message))
    diagnostic.fix =
        "CUDA's vector types have no operators: define this one, or work on .x, .y and so on";
  if (diagnostic.notes.size() > most_notes) {
    const auto more = diagnostic.notes.size() - most_notes;
    diagnostic.notes.resize(most_notes);
    diagnostic.notes.push_back(fmt::format("the log has {} more", more));
  }
  // What is wrong for every argument is the template's own fault.
  blame_user(message,
             is_error && !message.is(MessageKind::syntax_error) &&
                 !(missing && missing->scope.empty()) && diagnostic.code != code::host_code &&
                 !contains(diagnostic.source_line, "__shared__"),
             diagnostic);
  return diagnostic;
}

Diagnostic FrontEndExplainer::explain_exclusion(const HostCode::Exclusion& cause,
                                                const std::optional<Place>& use) {
  const auto own_place = program_.place(cause.spot);
  if (cause.error) {
    auto diagnostic = explain_one(*cause.error, 1);
    if (use && (use->file != diagnostic.file || use->line != diagnostic.line))
      diagnostic.notes.push_back(
          fmt::format("{}:{}: '{}' is needed here", use->file, use->line, cause.name));
    return diagnostic;
  }
  const bool is_variable = cause.kind == HostCode::Exclusion::Kind::variable;
  return at(
      use.value_or(own_place),
      {.code = code::host_code,
       .message = fmt::format(
           fmt::runtime(is_variable
                            ? "'{}' is a variable of the host, whose value the device does not get"
                            : "'{}' is host code, which device code cannot call"),
           cause.name),
       .notes = {fmt::format("{}: it {}", to_string(own_place), cause.reason)},
       .fix = is_variable ? "pass it as an argument, or declare it __device__ and set it with "
                            "Module::variable; if it never changes, declare it const"
                          : "declare it __device__, or __host__ __device__"});
}

/// `enum { FP_ZERO }` is read as `enum { 2 }`, and the compiler shows only the line as written.
std::optional<Diagnostic> FrontEndExplainer::explain_header_macro(const LogMessage& error,
                                                                  Spot spot) {
  const auto name = word_at(program_.files()[spot.file].text(), spot.offset);
  if (!error.is(MessageKind::syntax_error) || name.empty() || is_keyword(name) ||
      is_specifier(name) || error.is(MessageKind::expected_semicolon))
    return std::nullopt;
  // After a mark, a macro with arguments is being used, and the fault lies in those.
  const auto text = program_.files()[spot.file].text();
  const auto before = trim(text.substr(0, spot.offset));
  if (text.substr(spot.offset + name.size()).starts_with('(') && !before.empty() &&
      contains("=(,+-[", before.substr(before.size() - 1)))
    return std::nullopt;
  const auto header = includes_.header_that_defines(name);
  if (header.empty()) return std::nullopt;
  return at(program_.place(spot),
            {.code = code::compile_error,
             .message = fmt::format("'{}' is a macro of <{}>, and cannot be used as a name here",
                                    name, header),
             .notes = {"the compiler says: " + error.text},
             .fix = fmt::format("choose another name, or write #undef {} after the last #include",
                                name)});
}

void FrontEndExplainer::blame_user(const LogMessage& message, bool through_templates,
                                   Diagnostic& diagnostic) {
  const auto& sources = program_.sources();
  const bool in_toolkit =
      sources.is_toolkit(message.file) && message.file != program_.files()[0].key;
  std::vector<const LogNote*> users;
  for (const auto& frame : message.instantiations) {
    if (frame.line > 0 && !sources.is_toolkit(frame.file)) users.push_back(&frame);
  }
  const LogNote* blamed = users.empty()       ? nullptr
                          : in_toolkit        ? users.front()
                          : through_templates ? users.back()
                                              : nullptr;
  if (blamed != nullptr || in_toolkit) {
    if (!contains(message.file, "__nv_") && !contains(message.file, library_prefix) &&
        !message.is(MessageKind::warning_directive))
      diagnostic.notes.push_back(fmt::format("{}:{}: found in '{}'", diagnostic.file,
                                             diagnostic.line,
                                             trim(diagnostic.source_line).substr(0, 160)));
    if (blamed == nullptr) return blame_inclusion(message, diagnostic);
    diagnostic = at(sources.place(blamed->file, blamed->line, 0), std::move(diagnostic));
    if (diagnostic.fix.empty() && message.severity == Severity::error)
      diagnostic.fix = "give the template arguments that it can work with";
  }
  if (users.size() > most_notes) users.erase(users.begin() + most_notes - 1, users.end() - 1);
  for (const auto* frame : users)
    diagnostic.notes.push_back(note_of({"in the " + frame->text, frame->file, frame->line}));
  if (users.empty() && !message.instantiations.empty())
    diagnostic.notes.push_back("in the " + readable(message.instantiations.back().text));
}

void FrontEndExplainer::blame_inclusion(const LogMessage& message, Diagnostic& diagnostic) {
  const auto line = diagnostic.source_line;
  const auto inclusion = includes_.inclusion_of(message.file);
  diagnostic =
      at(inclusion ? program_.place(inclusion->spot) : Place{program_.files()[0].source.name()},
         std::move(diagnostic));
  if (!inclusion || message.severity != Severity::error || !missing_header_of(message).empty())
    return;
  const auto& header = inclusion->include->name;
  const auto blame = [&diagnostic](std::string message_text, std::string fix) {
    diagnostic.notes.insert(
        diagnostic.notes.begin(),
        "the compiler says: " + std::exchange(diagnostic.message, std::move(message_text)));
    diagnostic.code = code::compile_error;
    diagnostic.fix = std::move(fix);
  };
  if (inclusion->include->in_c_linkage || message.is(MessageKind::c_linkage)) {
    return blame(
        fmt::format("<{}> is a C++ header, and is included inside extern \"C\" {{ }}", header),
        "move the #include above the extern \"C\" block");
  }
  const auto words = tokens_in(line);
  for (std::size_t index = 0; index < program_.files().size(); ++index) {
    const auto& file = program_.files()[index];
    for (const auto& macro : file.outline.macros) {
      const Spot spot{index, file.offset_of(macro.name)};
      if (!words.contains(macro.name) ||
          (index == inclusion->spot.file && spot.offset > inclusion->spot.offset))
        continue;
      diagnostic = at(program_.place(spot), std::move(diagnostic));
      return blame(fmt::format("the macro '{}' breaks <{}>, which uses that name itself",
                               macro.name, header),
                   "rename the macro, define it after the #include, or make it a constexpr");
    }
  }
  for (const auto name : quoted_names(message.text)) {
    const auto own = program_.declaration_of(name);
    if (!own) continue;
    diagnostic = at(program_.place(*own), std::move(diagnostic));
    return blame(fmt::format("'{}' is also declared by <{}>", name, header),
                 "rename it, or remove it and use the header's");
  }
  diagnostic.message = fmt::format("in <{}>: {}", header, diagnostic.message);
  if (header.starts_with("thrust/") && is_host_algorithms_header(header)) {
    if (const auto name = adapter_.thrust_name_for_host(); !name.empty())
      blame(fmt::format("device code uses thrust::{}, and NVRTC cannot compile <{}>", name, header),
            "");
    diagnostic.code = code::host_code;
    diagnostic.fix =
        "Thrust's algorithms need the host's library: in a kernel, use CUB's block and warp "
        "primitives, and plain pointers";
  } else if (diagnostic.code == code::compile_error && !message.is(MessageKind::error_directive)) {
    diagnostic.fix =
        "check the code just above this line; if only host code needs the header, remove it";
  }
}

bool FrontEndExplainer::may_depend_on_architecture(const LogMessage& error) {
  if (error.is(MessageKind::syntax_error) || !missing_header_of(error).empty() ||
      error.is(MessageKind::host_declaration) || error.is(MessageKind::linkage))
    return false;
  const auto missing = missing_name_of(error, program_.sources());
  if (!missing) return true;
  const auto& name = missing->name;
  return !was_removed(name) && (name.starts_with("__") || tests_architecture(program_) ||
                                includes_.look_up(name, {}).is_known);
}

Diagnostic explain_missing_code(const HostCode::Exclusion& cause, const Adapter& adapter,
                                const Toolkit& toolkit) {
  const auto use = adapter.host_code() ? adapter.host_code()->use_of(cause.name) : std::nullopt;
  return FrontEndExplainer(adapter, toolkit)
      .explain_exclusion(cause, use ? std::optional(adapter.program().place(*use)) : std::nullopt);
}

}  // namespace cukiln::detail
