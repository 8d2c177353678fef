#include "compile/build/rounds.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compile/adapt/device_macros.hpp"
#include "compile/adapt/minimal.hpp"
#include "compile/build/signature_probe.hpp"
#include "compile/build/symbol_checks.hpp"

namespace cukiln::detail {
namespace {

bool asks_for_linking(const LogMessage& error) {
  const std::string symbol(error.subject(MessageKind::unresolved_function));
  return symbol.starts_with("__") ? is_device_runtime_symbol(symbol)
                                  : error.is(MessageKind::needs_relocatable_code);
}

bool has_front_end_error(const NvrtcOutput& output) {
  const auto errors = errors_in(output.log);
  return std::any_of(errors.begin(), errors.end(), [](const LogMessage& error) {
    return error.tool == LogMessage::Tool::front_end;
  });
}

}  // namespace

Rounds::Rounds(const Source& source, const Options& options, CodeSettings settings,
               const BuildContext& context)
    : source_(source),
      options_(options),
      settings_(settings),
      context_(context),
      adapter_(source, options, context.toolkit.headers().directories, context.dump,
               context.dependencies),
      curand_(adapter_.program()),
      may_be_minimal_(context.toolkit.info().abilities.minimal && options.nvrtc_options.empty()) {}

Rounds::~Rounds() {
  context_.nvrtc.forget_early_run();
}

NvrtcOutput Rounds::compile() {
  for (;;) {
    auto output = run_round();
    if (!revise(output)) return with_messages(std::move(output));
  }
}

NvrtcOutput Rounds::run_round() {
  const auto preprocess = [this](NvrtcInput input) {
    return context_.nvrtc.preprocess(context_.toolkit, completed(std::move(input), settings_),
                                     context_.dependencies);
  };
  if (auto failure = adapter_.prepare(preprocess)) return std::move(*failure);
  kernels_.update(adapter_, options_.kernels);
  if (!settings_.lto && !settings_.ptx_only &&
      likely_needs_debug_types(adapter_.program(), settings_.is_linked))
    context_.nvrtc.run_early(context_.toolkit, input_for_types({}), last_precompiled_line());
  const auto input = input_for(settings_);
  was_minimal_ = std::count(input.arguments.begin(), input.arguments.end(), "--minimal") > 0;
  return run(input);
}

bool Rounds::revise(NvrtcOutput& output) {
  // Errors come from the whole language, in case a later release leaves out more.
  const bool may_retry = output.status != 0 && std::exchange(may_be_minimal_, false);
  if (may_retry && was_minimal_ && has_front_end_error(output)) return true;
  if (output.status == 0 && !settings_.lto && !curand_.fill_tables(output, settings_.relocatable))
    return another_round("cuRAND's tables are compiled as they are");
  if (adapter_.adapt(output)) return true;
  const bool misses_code = adapter_.missing_code(output).has_value();
  if (output.status == 0 && !misses_code) return false;

  const auto errors = errors_in(output.log);
  if (!settings_.relocatable && !misses_code &&
      std::any_of(errors.begin(), errors.end(), asks_for_linking)) {
    settings_.relocatable = true;
    if (mentions(adapter_.program(), "__CUDACC_RDC__")) adapter_.forget_preprocessing();
    return another_round("the code becomes relocatable");
  }
  if (!errors.empty() && std::all_of(errors.begin(), errors.end(), is_in_name_expression))
    return kernels_.withdraw_refused(errors) && another_round("wrong names of kernels are dropped");
  if (kernels_.withdraw_guesses(errors)) return another_round("guessed instances are dropped");
  // Asking for the size of a pointee can instantiate a template that the source leaves alone.
  return is_kind(output.log, MessageKind::failed_probe) && kernels_.withdraw_probes() &&
         another_round("the probes for types are dropped");
}

bool Rounds::another_round(const char* change) {
  adapter_.note({change});
  return true;
}

NvrtcOutput Rounds::compile_for_lto() {
  settings_.lto = true;
  return compile();
}

NvrtcOutput Rounds::compile_for_types(std::vector<DeclarationProbe>& probes) {
  for (;;) {
    auto output = run(input_for_types(probes));
    if (output.status == 0 || probes.empty()) return output;
    const auto is_wrong = [errors = errors_in(output.log)](const DeclarationProbe& probe) {
      return std::any_of(errors.begin(), errors.end(), [&probe](const LogMessage& error) {
        return is_about_expression(error, probe.expression);
      });
    };
    if (std::erase_if(probes, is_wrong) == 0) probes.clear();
  }
}

NvrtcOutput Rounds::try_with(const CodeSettings& settings, std::optional<Spot> stray) {
  const auto& program = adapter_.program();
  const bool has_other_macros =
      (settings.architecture != settings_.architecture && tests_architecture(program)) ||
      (settings.cpp20 && mentions(program, "__cplusplus"));
  if (adapter_.code() != nullptr && (has_other_macros || stray)) {
    Rounds other(source_, options_, settings, context_);
    other.adapter_.set_stray(stray);
    return other.compile();
  }
  adapter_.set_stray(stray);
  const auto input = input_for(settings);
  adapter_.set_stray({});
  return with_messages(context_.nvrtc.run(context_.toolkit, input, {}, context_.dependencies));
}

NvrtcInput Rounds::completed(NvrtcInput input, const CodeSettings& settings) const {
  curand_.add_to(input.texts, !settings.lto);
  for (auto& argument : nvrtc_arguments(options_, settings, context_.toolkit))
    input.arguments.push_back(std::move(argument));
  if (auto header =
          device_header(adapter_.program(), options_, context_.facts, context_.dependencies)) {
    input.arguments.insert(input.arguments.begin(), "--pre-include=" + header->name);
    input.texts.push_back(std::move(*header));
  }
  return input;
}

NvrtcInput Rounds::input_for(CodeSettings settings, bool needs_probe) {
  settings.cpp20 |= adapter_.needs_cpp20();
  auto input = completed(adapter_.input(), settings);
  input.name_expressions = kernels_.expressions();
  if (may_be_minimal_ && adapter_.code() == nullptr && can_be_minimal(adapter_.program(), input))
    input.arguments.emplace_back("--minimal");
  if (needs_probe || !input.name_expressions.empty()) {
    input.texts.push_back(probe_header());
    input.arguments.push_back("--pre-include=" + input.texts.back().name);
  }
  return input;
}

NvrtcInput Rounds::input_for_types(const std::vector<DeclarationProbe>& probes) {
  auto settings = settings_;
  settings.ptx_only = true;
  auto input = input_for(settings, !probes.empty());
  ask_for_debug_types(input);
  for (const auto& probe : probes) input.name_expressions.push_back(probe.expression);
  return input;
}

std::optional<int> Rounds::last_precompiled_line() const {
  if (asks_for_precompiled_headers(options_)) return std::nullopt;
  return last_library_include(adapter_.program());
}

NvrtcOutput Rounds::run(const NvrtcInput& input) {
  return context_.nvrtc.run(context_.toolkit, input, last_precompiled_line(),
                            context_.dependencies);
}

NvrtcOutput Rounds::with_messages(NvrtcOutput output) const {
  for (auto& placed : adapter_.messages_in(output.log))
    output.messages.push_back(std::move(placed.message));
  return output;
}

bool needs_line_information(const Error& error) {
  const auto& first = error.diagnostics().front();
  constexpr std::array codes{code::invalid_ptx,       code::architecture_mismatch,
                             code::unresolved_symbol, code::duplicate_symbol,
                             code::symbol_mismatch,   code::resource_limit};
  const bool has_two_places =
      first.code == code::duplicate_symbol || first.code == code::symbol_mismatch;
  return !first.file.empty() && (first.line == 0 || has_two_places) &&
         std::find(codes.begin(), codes.end(), first.code) != codes.end();
}

std::set<std::size_t> lines_to_drop(const Error& error, std::string_view file) {
  std::set<std::size_t> lines;
  for (const auto& diagnostic : error.diagnostics()) {
    if (diagnostic.severity == Severity::error && diagnostic.file == file && diagnostic.line > 0)
      lines.insert(diagnostic.line - 1);
  }
  return lines;
}

}  // namespace cukiln::detail
