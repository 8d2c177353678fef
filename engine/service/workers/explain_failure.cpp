#include "service/workers/explain_failure.hpp"

#include <csignal>
#include <cstring>

#include "compile/scan/expansion.hpp"
#include "image/input_kind.hpp"

namespace cukiln::detail {
namespace {

constexpr double suspicious_tokens = 1e6;

constexpr auto usual_causes =
    "look for templates, macros, constexpr calls or unrolled loops that multiply, or ";

Diagnostic describe(const WorkerFailure& failure, const WorkerOptions& options, bool is_cuda) {
  const std::string causes = is_cuda ? usual_causes : "";
  if (failure.kind == WorkerFailure::Kind::time) {
    return {.code = code::timeout,
            .message = fmt::format("the compile was stopped at its limit of {:g} s",
                                   options.timeout_seconds),
            .fix = causes + "raise the limit (WorkerOptions::timeout_seconds, or --timeout)"};
  }
  if (failure.kind == WorkerFailure::Kind::memory) {
    return {.code = code::resource_limit,
            .message = fmt::format("the compile was stopped at its limit of {} MiB of memory",
                                   options.memory_bytes >> 20),
            .fix = causes + "raise the limit (WorkerOptions::memory_bytes)"};
  }
  if (failure.signal == SIGKILL) {
    return {.code = code::resource_limit,
            .message = "the compiler was killed, as Linux does when memory runs out",
            .fix = causes + "run fewer compiles at once (WorkerOptions::count, or CUKILN_WORKERS)"};
  }
  return {
      .code = code::compiler_crash,
      .message =
          fmt::format("the {} crashed{}", is_cuda ? "compiler" : "assembler or linker",
                      failure.signal == 0 ? "" : fmt::format(" ({})", sigdescr_np(failure.signal))),
      .fix =
          is_cuda
              ? "simplify what changed last, such as deep nesting, or try another release of CUDA"
              : "check the PTX for malformed operands, or try another release of CUDA"};
}

}  // namespace

Error explain_worker_failure(const WorkerFailure& failure, const BuildRequest& request,
                             const WorkerOptions& options) {
  const auto& source = request.source;
  const bool is_cuda = kind_of(source) == InputKind::cuda;
  auto diagnostic = describe(failure, options, is_cuda);
  diagnostic.file = source.name();
  if (std::string_view said = trim(failure.output); !said.empty())
    diagnostic.notes.push_back(fmt::format("it said: {}", take_line(said)));
  if (!is_cuda) return Error(std::move(diagnostic), failure.output);

  const auto text = clean_text(source);
  const auto place_of = [&](std::string_view part) {
    return place_at(source.name(), text, offset_in(text, part));
  };
  if (const auto largest = largest_expansion(text); largest.tokens > suspicious_tokens) {
    diagnostic = at(place_of(largest.use), std::move(diagnostic));
    diagnostic.notes.push_back(fmt::format("the macro '{}' expands to about {:.0e} tokens here",
                                           largest.use, largest.tokens));
  } else if (const auto name = branching_template(text); !name.empty()) {
    diagnostic = at(place_of(name), std::move(diagnostic));
    diagnostic.notes.push_back(
        fmt::format("a likely cause is '{}', which instantiates itself more than once", name));
  }
  return Error(std::move(diagnostic), failure.output);
}

}  // namespace cukiln::detail
