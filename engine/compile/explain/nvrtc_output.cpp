#include "compile/explain/nvrtc_output.hpp"

#include <algorithm>
#include <utility>

#include "compile/explain/architecture.hpp"
#include "compile/explain/back_end.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/room.hpp"
#include "compile/explain/syntax.hpp"
#include "diagnostics/names.hpp"
#include "image/symbol_names.hpp"

namespace cukiln::detail {
namespace {

bool is_front_end(const LogMessage& message) {
  return message.tool == LogMessage::Tool::front_end;
}

std::vector<LogMessage> errors_of(const NvrtcOutput& output) {
  auto errors = output.messages;
  std::erase_if(errors,
                [](const LogMessage& message) { return message.severity != Severity::error; });
  return errors;
}

class OutputExplainer {
 public:
  OutputExplainer(const Adapter& adapter, const CodeSettings& settings, const Toolkit& toolkit,
                  const Recompile& recompile)
      : program_(adapter.program()),
        settings_(settings),
        toolkit_(toolkit),
        recompile_(recompile),
        front_end_(adapter, toolkit) {}

  std::vector<Diagnostic> front_end(std::vector<LogMessage> messages) {
    std::erase_if(messages, [](const LogMessage& message) {
      return !is_front_end(message) || is_in_name_expression(message) || is_probe(message.file);
    });
    std::stable_partition(messages.begin(), messages.end(), [](const LogMessage& message) {
      return message.severity == Severity::error;
    });
    auto diagnostics = front_end_.explain(messages);
    if (!has_error(diagnostics) || diagnostics[0].code != code::compile_error) return diagnostics;
    if (needs_cpp20(messages[0])) {
      auto error = front_end_.plainly(messages[0]);
      error.notes.push_back("the compiler says: " +
                            std::exchange(error.message, "this code needs C++20"));
      error.fix = "pass -std=c++20 (Options::nvrtc_options, or --nvrtc-option=-std=c++20)";
      return {std::move(error)};
    }
    if (!front_end_.may_depend_on_architecture(messages[0])) return diagnostics;
    std::vector<LogMessage> remaining;
    const auto needed = architecture_without(messages[0], remaining);
    if (!needed) return diagnostics;
    auto mismatch = front_end_.plainly(messages[0]);
    blame_architecture(*needed, settings_.architecture, true, mismatch);
    std::erase_if(messages, [&remaining](const LogMessage& message) {
      return !is_among(message, remaining);
    });
    diagnostics = front_end_.explain(messages);
    diagnostics.insert(diagnostics.begin(), std::move(mismatch));
    return diagnostics;
  }

  std::vector<Diagnostic> back_end(NvrtcOutput output) {
    auto messages = back_end_messages(output);
    const auto needs_lines = [](const LogMessage& message) {
      return message.severity == Severity::error || message.line > 0;
    };
    // Line information makes cubins up to five times larger, so it is added only now.
    if (!settings_.line_info && !output.ptx.empty() &&
        std::any_of(messages.begin(), messages.end(), needs_lines)) {
      auto with_lines = settings_;
      with_lines.line_info = true;
      if (auto again = recompile_(with_lines, {}); again.status == output.status) {
        output = std::move(again);
        messages = back_end_messages(output);
      }
    }
    const Origin origin{program_.files()[0].source.name(), output.ptx, program_.sources()};
    for (const auto& message : messages) {
      if (message.is(MessageKind::unresolved_function))
        return {explain_unresolved(message, origin)};
    }
    auto diagnostics = explain_back_end(messages, origin, settings_.architecture, &toolkit_);
    for (auto& diagnostic : diagnostics) {
      if (diagnostic.code == code::link_error) {
        diagnostic.code = code::compile_error;
        diagnostic.fix = "read NVRTC's log (Error::log, or --verbose)";
      }
      const auto largest = note_users_of_room({origin.ptx}, diagnostic);
      if (diagnostic.line == 0) place_by_name(largest, diagnostic);
    }
    return diagnostics;
  }

 private:
  static std::vector<LogMessage> back_end_messages(const NvrtcOutput& output) {
    auto messages = output.messages;
    std::erase_if(messages, is_front_end);
    return messages;
  }

  static bool is_among(const LogMessage& error, const std::vector<LogMessage>& others) {
    return std::any_of(others.begin(), others.end(), [&error](const LogMessage& other) {
      return other.line == error.line && other.file == error.file && other.column == error.column;
    });
  }

  NvrtcOutput compile_for(Architecture other, std::optional<Spot> stray = {}) const {
    auto settings = settings_;
    settings.architecture = other;
    settings.ptx_only = true;
    return recompile_(settings, stray);
  }

  bool needs_cpp20(const LogMessage& error) const {
    if (!suggests_cpp20(error, program_)) return false;
    auto settings = settings_;
    settings.cpp20 = settings.ptx_only = true;
    const auto errors = errors_of(recompile_(settings, {}));
    return std::none_of(errors.begin(), errors.end(), [&error](const LogMessage& other) {
      return other.line == error.line && other.file == error.file;
    });
  }

  std::optional<Architecture> architecture_without(const LogMessage& error,
                                                   std::vector<LogMessage>& remaining) const {
    const bool is_demand =
        error.is(MessageKind::error_directive) || error.is(MessageKind::failed_assertion);
    const auto missing = missing_name_of(error, program_.sources());
    // The user's own tests of the architecture may single out any one.
    const bool every_one = tests_architecture(program_) &&
                           (is_demand || (missing && program_.declaration_of(missing->name)));
    const auto needed = find_architecture(
        settings_.architecture, toolkit_.info(), every_one, [&](Architecture other) {
          const auto output = compile_for(other);
          auto errors = errors_of(output);
          const bool stopped_early = output.status == NvrtcApi::invalid_option ||
                                     is_kind(output.log, MessageKind::stopped_early);
          if (stopped_early || is_among(error, errors)) return false;
          remaining = std::move(errors);
          return true;
        });
    // A mistake in a branch that other architectures skip is no fault of this one.
    const auto spot = program_.locate(error);
    if (needed && spot && !is_demand && tests_architecture(program_) &&
        !is_kind(compile_for(*needed, spot).log, MessageKind::unrecognized_token))
      return std::nullopt;
    return needed;
  }

  /// CUDA's headers call a function that nobody defines to refuse an architecture.
  Diagnostic explain_unresolved(const LogMessage& message, const Origin& origin) const {
    const auto symbol = message.subject(MessageKind::unresolved_function);
    auto diagnostic =
        at(origin.place_of_symbol(symbol),
           {.code = code::unresolved_symbol,
            .message = fmt::format("'{}' is called but never defined", demangle(symbol)),
            .fix = "link the source that defines it (Options::link, or --link FILE)"});
    const auto needed =
        find_architecture(settings_.architecture, toolkit_.info(), contains(symbol, "_not_"),
                          [&](Architecture other) {
                            const auto output = compile_for(other);
                            return output.status == 0 && !contains(output.ptx, symbol);
                          });
    if (needed) blame_architecture(*needed, settings_.architecture, true, diagnostic);
    return diagnostic;
  }

  /// Line information covers no variables, and a compile that succeeds may have none.
  void place_by_name(const std::string& largest, Diagnostic& diagnostic) const {
    auto name = std::string(subject_of(diagnostic.message, MessageKind::about_symbol));
    if (name.empty()) name = subject_of(diagnostic.message, MessageKind::entry_limit);
    if (is_kind(diagnostic.message, MessageKind::too_much_constant_data)) name = largest;
    name = split_function(name).name;
    name = name.substr(0, name.find('<'));
    if (const auto spot = program_.declaration_of(name.substr(name.rfind(':') + 1)))
      diagnostic = at(program_.place(*spot), std::move(diagnostic));
  }

  const SourceFiles& program_;
  const CodeSettings& settings_;
  const Toolkit& toolkit_;
  const Recompile& recompile_;
  FrontEndExplainer front_end_;
};

}  // namespace

std::vector<Diagnostic> explain_nvrtc(const NvrtcOutput& output, const Adapter& adapter,
                                      const CodeSettings& settings, const Toolkit& toolkit,
                                      const Recompile& recompile) {
  std::vector<Diagnostic> diagnostics;
  if (output.status == NvrtcApi::invalid_option) {
    for (const auto& error : errors_in(output.log)) {
      diagnostics.push_back(
          {.code = code::invalid_option,
           .message = "NVRTC: " + error.text,
           .fix = "correct or remove it, and give each option as an element of its own"});
    }
  } else {
    OutputExplainer explainer(adapter, settings, toolkit, recompile);
    const auto& messages = output.messages;
    diagnostics = explainer.front_end(messages);
    if (!std::all_of(messages.begin(), messages.end(), is_front_end)) {
      for (auto& diagnostic : explainer.back_end(output))
        diagnostics.push_back(std::move(diagnostic));
    }
  }
  if (output.status != 0 && !has_error(diagnostics)) {
    std::string_view log = trim(output.log);
    diagnostics.push_back(
        {.code = output.status == NvrtcApi::builtins_failure ? code::missing_toolkit
                                                             : code::compile_error,
         .message = fmt::format("NVRTC failed ({}): {}",
                                toolkit.nvrtc().nvrtcGetErrorString(output.status), take_line(log)),
         .file = adapter.program().files()[0].source.name(),
         .fix = "read NVRTC's log (Error::log, or --verbose), and run 'cukiln doctor'"});
  }
  const auto mismatch = toolkit.header_mismatch();
  if (mismatch && adapter.program().outline().has_include) diagnostics.push_back(*mismatch);
  return diagnostics;
}

}  // namespace cukiln::detail
