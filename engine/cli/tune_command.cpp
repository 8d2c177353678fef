#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "cli/commands.hpp"
#include "cli/device_arguments.hpp"
#include "cli/failure.hpp"
#include "cli/launch_options.hpp"
#include "cli/restart.hpp"

namespace cukiln::cli {
namespace {

/// Commas inside brackets belong to a value: "Pair<int,int>".
Choice parse_choice(const std::string& text) {
  const auto equals = text.find('=');
  Choice choice{text.substr(0, equals)};
  int depth = 0;
  for (std::size_t start = equals + 1, i = start; equals != std::string::npos && i <= text.size();
       ++i) {
    const char c = i < text.size() ? text[i] : ',';
    depth +=
        (c == '(' || c == '<' || c == '{' ? 1 : 0) - (c == ')' || c == '>' || c == '}' ? 1 : 0);
    if (text.compare(i, 2, "<<") == 0) depth -= 2;  // A shift.
    if (c != ',' || (depth > 0 && i < text.size())) continue;
    const auto first = std::min(text.find_first_not_of(' ', start), i);
    if (const auto value = text.substr(first, i - first);
        value.size() > 1 && value[0] == '0' &&
        value.find_first_not_of("0123456789") == std::string::npos) {
      fail_usage(
          fmt::format("--vary {}: '{}' is ambiguous, as the compiler would take it for octal", text,
                      value),
          "write each number without commas and without zeros in front");
    }
    choice.values.emplace_back(text.substr(first, i - first));
    start = i + 1;
    depth = 0;
  }
  if (choice.values.empty() || std::count(choice.values.begin(), choice.values.end(), "") > 0)
    fail_usage(fmt::format("--vary {} lacks a value", text), "write --vary NAME=V1,V2,...");
  return choice;
}

class TuneStep {
 public:
  explicit TuneStep(const Request& request) : request_(request), run_(request), compile_(request) {
    std::vector<Choice> choices(request.vary.size());
    std::transform(request.vary.begin(), request.vary.end(), choices.begin(), parse_choice);
    options_.candidates = combinations(choices, [this](const Candidate& candidate) {
      return std::all_of(request_.constraints.begin(), request_.constraints.end(),
                         [&](const std::string& text) {
                           return evaluate(text, "--require", names_of(candidate)) != 0;
                         });
    });
    if (options_.candidates.empty())
      fail_usage("no combination of the values meets --require", "check the constraints");
    // A mistake in the launch's options is the command line's, and not a candidate's.
    parse_launch(request, names_of(options_.candidates.front()));
    options_.launch = [this](const Candidate& candidate) {
      return parse_launch(request_, names_of(candidate));
    };
    options_.set_up = [this](const Module&, const Candidate& candidate) {
      if (!has_faulted(to_text(candidate))) return;
      throw Error(Diagnostic{.code = "kernel-fault",
                             .message = "the kernel faults on the GPU",
                             .fix = "to find the line, run it with --checked"});
    };
    options_.compile = compile_.options();
    options_.tolerance = request.tolerance;
    for (const auto& scratch : request.scratch) {
      if (scratch.find_first_of("+-0123456789") == 0) {
        options_.scratch.push_back(parse_size(scratch, "--scratch"));
      } else {
        options_.scratch_variables.push_back(scratch);
      }
    }
    options_.budget_seconds = request.budget_seconds;
    options_.progress = [this](const Trial& trial) { show_progress(trial); };
    options_.problem = request.problem;
    options_.file = request.tuning_file;
    options_.retune = request.retune;
  }

  void run(Report& report, std::FILE* out) {
    const auto engine = open_engine(request_, report);
    const auto first = first_image(engine);
    const auto kernel = choose_kernel(engine.load(first), request_.kernel, run_.specs());
    check_thousands(request_, first, kernel.signature().symbol);
    const DeviceArguments arguments(engine, run_.specs(), kernel.signature());
    options_.arguments = arguments.list;
    try {
      report.tuning = tune(engine, compile_.source(), request_.kernel, options_);
    } catch (const Error& error) {
      go_on_without(error.diagnostics().front(), out);
      throw;
    }
    auto& tuning = *report.tuning;
    const auto image = compile_.deliver(tuning.kernel.module().image(), report);
    report.diagnostics.insert(report.diagnostics.end(), tuning.warnings.begin(),
                              tuning.warnings.end());
    if (!request_.saves.empty()) run_.run(engine, image, tuning.launch, report);
  }

 private:
  std::vector<Define> defines_with(const Candidate& candidate) const {
    auto defines = compile_.options().defines;
    defines.insert(defines.end(), candidate.defines.begin(), candidate.defines.end());
    return defines;
  }

  ValueOfName names_of(const Candidate& candidate) const {
    return [all = Candidate{defines_with(candidate)}](std::string_view name) { return all[name]; };
  }

  /// The arguments take their types from this one.
  Image first_image(const Engine& engine) const {
    const auto start = std::chrono::steady_clock::now();
    const auto& candidates = options_.candidates;
    std::vector<Diagnostic> first_failure;
    for (std::size_t next = 0; next < candidates.size();) {
      std::vector<Future<Image>> images;
      for (const auto end = std::min(next == 0 ? 1 : next + 16, candidates.size()); next < end;
           ++next) {
        auto options = compile_.options();
        options.defines = defines_with(candidates[next]);
        images.push_back(engine.compile_async(compile_.source(), options));
      }
      for (auto& image : images) {
        try {
          return image.get();
        } catch (const Error& error) {
          // Code that is compiled already takes no macros: only its launch varies.
          if (next == 1 && error.code() == "invalid-option" &&
              !error.diagnostics().front().file.empty())
            return engine.compile(compile_.source(), compile_.options());
          if (first_failure.empty()) first_failure = error.diagnostics();
        }
      }
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
      if (next > 1 && options_.budget_seconds > 0 && spent.count() >= options_.budget_seconds)
        break;
    }
    first_failure.front().notes.push_back(
        fmt::format("with {}; no other candidate that was tried compiles", to_text(candidates[0])));
    throw Error(std::move(first_failure));
  }

  /// Starts again if the error names a candidate that has cost the process its GPU.
  void go_on_without(const Diagnostic& fault, std::FILE* out) const {
    constexpr std::string_view blame = "while tuning ";
    if (fault.notes.empty() || !fault.notes[0].starts_with(blame)) return;
    const auto culprit = fault.notes[0].substr(blame.size());
    if (has_faulted(culprit)) return;
    fmt::print(stderr, "cukiln: {} has faulted on the GPU; starting again without it\n", culprit);
    auto words = request_.words;
    words.insert(std::find(words.begin(), words.end(), "--"), {"--faulted", culprit});
    restart_with(std::move(words), out);
  }

  bool has_faulted(const std::string& candidate) const {
    return std::count(request_.faulted.begin(), request_.faulted.end(), candidate) > 0;
  }

  void show_progress(const Trial& trial) {
    const auto count = std::to_string(options_.candidates.size());
    fmt::print(stderr, "[{:>{}}/{}] {}: {}\n", ++done_, count.size(), count,
               to_text(trial.candidate),
               trial.diagnostics.empty() ? fmt::format("{:.2f} us", trial.microseconds)
                                         : "rejected, " + trial.diagnostics[0].code);
  }

  const Request& request_;
  const RunStep run_;
  const CompileStep compile_;
  TuneOptions options_;
  std::size_t done_ = 0;
};

}  // namespace

void tune_command(const Request& request, Report& report, std::FILE* out) {
  reap_earlier_workers();
  TuneStep(request).run(report, out);
}

}  // namespace cukiln::cli
