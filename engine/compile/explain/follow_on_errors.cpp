#include "compile/explain/follow_on_errors.hpp"

#include <algorithm>

#include "compile/explain/missing_name.hpp"
#include "compile/messages/subjects.hpp"
#include "compile/scan/tokens.hpp"

namespace cukiln::detail {
namespace {

bool has_failed_type(const LogMessage& message) {
  return message.is(MessageKind::erroneous_type) ||
         std::any_of(message.notes.begin(), message.notes.end(),
                     [](const LogNote& note) { return note.is(MessageKind::erroneous_type); });
}

}  // namespace

FollowOnErrors::FollowOnErrors(const std::vector<LogMessage>& messages, const SourceMap& sources)
    : sources_(sources) {
  std::vector<const LogMessage*> run;
  for (const auto& message : messages) {
    // With an unknown first type, `void k(Type* x)` is read as a variable and its initializer.
    if (message.is(MessageKind::function_read_as_variable)) {
      run.push_back(&message);
      continue;
    }
    if (!run.empty() && message.line <= run.back()->line + 1 && missing_name_of(message, sources)) {
      premature_.insert(run.begin(), run.end());
      fatal_.insert(&message);
    }
    run.clear();
  }
}

bool FollowOnErrors::follows_from_another(const LogMessage& message) {
  if (is_lost_ || premature_.contains(&message)) return true;
  const bool on_failed_line = failed_lines_.contains({message.file, message.line});
  if (message.severity != Severity::error) {
    const bool is_internal =
        sources_.is_toolkit(message.file) && !message.is(MessageKind::warning_directive) &&
        (message.instantiations.empty() || message.is(MessageKind::deprecation));
    return on_failed_line || is_internal ||
           (message.is(MessageKind::unused_or_skipped) && !errors_.empty());
  }
  if (const auto missing = missing_name_of(message, sources_)) {
    if (!settled_names_.insert(missing->name).second)
      misread_lines_.emplace(message.file, message.line);
    return misread_lines_.contains({message.file, message.line});
  }
  return on_failed_line || (!errors_.empty() && has_failed_type(message));
}

bool FollowOnErrors::admit(const LogMessage& message, const Diagnostic& diagnostic) {
  const auto repeats = [&diagnostic](const Diagnostic& other) {
    if (other.fix == diagnostic.fix && other.fix.starts_with("add #include")) return true;
    return other.file == diagnostic.file && other.line == diagnostic.line &&
           (other.message == diagnostic.message || other.code == code::invalid_text ||
            !other.notes.empty());
  };
  if (message.severity == Severity::error) failed_lines_.emplace(message.file, message.line);
  if (std::any_of(errors_.begin(), errors_.end(), repeats)) return false;
  if (message.severity != Severity::error) return true;
  errors_.push_back(diagnostic);

  const auto missing = missing_name_of(message, sources_);
  const bool breaks_header = sources_.is_toolkit(message.file) && message.instantiations.empty();
  const bool stands_for_type = missing && !message.mentions(missing->name);
  is_lost_ =
      fatal_.contains(&message) || breaks_header || stands_for_type ||
      message.is(MessageKind::unclosed_quote) ||
      (diagnostic.code == code::invalid_text && (contains(diagnostic.message, "merge conflict") ||
                                                 contains(diagnostic.message, "line number")));
  if (!missing || diagnostic.code != code::compile_error || was_removed(missing->name)) {
    const auto line = sources_.place(message.file, message.line, 0).source_line;
    for (const auto& token : tokenize(line)) settled_names_.emplace(token.text);
  }
  return true;
}

}  // namespace cukiln::detail
