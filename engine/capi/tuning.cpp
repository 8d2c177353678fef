// The C API's tuning.
#include <map>

#include "capi/objects.hpp"
#include "compile/request/parse_define.hpp"
#include "cukiln/tune.hpp"

struct cukiln_tuning {
  using Places = std::map<std::string, std::size_t>;  // By a candidate's text.

  cukiln_tuning(cukiln::Tuning made, const Places& places)
      : tuning(std::move(made)), best(places.at(to_text(tuning.best))), warnings(tuning.warnings) {
    for (const auto& trial : tuning.ranking)
      microseconds[places.at(to_text(trial.candidate))] = trial.microseconds;
    for (const auto& trial : tuning.rejected)
      rejections.try_emplace(places.at(to_text(trial.candidate)), trial.diagnostics);
  }

  cukiln::Tuning tuning;
  std::size_t best;
  cukiln::capi::DiagnosticList warnings;
  std::map<std::size_t, double> microseconds;
  std::map<std::size_t, cukiln::capi::DiagnosticList> rejections;
};

namespace cukiln::capi {
namespace {

std::vector<Argument> buffers_in(const cukiln_buffer* const* list) {
  std::vector<Argument> buffers;
  for (; list != nullptr && *list != nullptr; ++list) buffers.push_back((*list)->argument);
  return buffers;
}

void require_success(int status, const char* callback) {
  if (status != 0)
    refuse_call(std::string("the tuning's ") + callback + " returned " + std::to_string(status),
                "return 0");
}

/// The result refers to `given` and `places`.
TuneOptions tune_options_from(const cukiln_tune_options& given, cukiln_tuning::Places& places) {
  TuneOptions options;
  bool has_own_arguments = false;
  for (std::size_t i = 0; i < given.candidate_count; ++i) {
    const auto& own = required(given.candidates, "candidates")[i];
    required(own.launch, "a candidate's launch");
    auto& candidate = options.candidates.emplace_back();
    for (const auto& define : strings_in(own.defines))
      candidate.defines.push_back(detail::parse_define(define));
    if (!places.emplace(to_text(candidate), i).second)
      refuse_call("two candidates have the defines '" + to_text(candidate) + "'",
                  "tell them apart by one more define");
    has_own_arguments = has_own_arguments || own.arguments != nullptr;
  }
  const auto place_of = [&places](const Candidate& candidate) {
    return places.at(to_text(candidate));
  };
  options.launch = [&given, place_of](const Candidate& candidate) {
    return launch_from(given.candidates[place_of(candidate)].launch);
  };
  if (has_own_arguments) {
    options.arguments_for = [&given, place_of](const Candidate& candidate) {
      const auto* own = given.candidates[place_of(candidate)].arguments;
      return arguments_from(own != nullptr ? own : given.arguments, given.argument_count);
    };
  } else {
    options.arguments = arguments_from(given.arguments, given.argument_count);
  }
  if (given.set_up != nullptr) {
    options.set_up = [&given, place_of](const Module& module, const Candidate& candidate) {
      const cukiln_module for_c{module};
      require_success(given.set_up(&for_c, place_of(candidate), given.context), "set_up");
    };
  }
  if (given.reference != nullptr)
    options.reference = [&given] { require_success(given.reference(given.context), "reference"); };
  options.compile = options_from(given.compile);
  if (given.tolerance != nullptr) options.tolerance = *given.tolerance;
  options.other_buffers = buffers_in(given.other_buffers);
  options.scratch_buffers = buffers_in(given.scratch_buffers);
  options.scratch_variables = strings_in(given.scratch_variables);
  for (std::size_t i = 0; i < given.scratch_count; ++i)
    options.scratch.push_back(required(given.scratch, "scratch")[i]);
  if (given.budget_seconds != nullptr) options.budget_seconds = *given.budget_seconds;
  if (given.problem != nullptr) options.problem = given.problem;
  if (given.file != nullptr) options.file = given.file;
  options.retune = given.retune != 0;
  return options;
}

}  // namespace
}  // namespace cukiln::capi

namespace capi = cukiln::capi;

cukiln_error* cukiln_tune(const cukiln_engine* engine, const cukiln_source* source,
                          const char* kernel, const cukiln_tune_options* options,
                          cukiln_tuning** tuning) {
  return capi::deliver(tuning, [&] {
    const auto given = capi::read_sized(capi::required(options, "options"), "cukiln_tune_options",
                                        offsetof(cukiln_tune_options, retune) + sizeof(int));
    cukiln_tuning::Places places;
    auto found =
        cukiln::tune(capi::required(engine, "engine")->engine, capi::source_from(source),
                     capi::required(kernel, "kernel"), capi::tune_options_from(given, places));
    found.arguments.clear();  // The caller has its own, and may free their buffers.
    return new cukiln_tuning(std::move(found), places);
  });
}

size_t cukiln_tuning_best(const cukiln_tuning* tuning) {
  return tuning != nullptr ? tuning->best : 0;
}

cukiln_error* cukiln_tuning_kernel(const cukiln_tuning* tuning, cukiln_kernel** kernel) {
  return capi::deliver(
      kernel, [&] { return new cukiln_kernel{capi::required(tuning, "tuning")->tuning.kernel}; });
}

int cukiln_tuning_from_file(const cukiln_tuning* tuning) {
  return tuning != nullptr && tuning->tuning.from_file ? 1 : 0;
}

double cukiln_tuning_microseconds(const cukiln_tuning* tuning, size_t candidate) {
  return tuning != nullptr && tuning->microseconds.contains(candidate)
             ? tuning->microseconds.at(candidate)
             : 0;
}

const cukiln_diagnostic* cukiln_tuning_rejection(const cukiln_tuning* tuning, size_t candidate,
                                                 size_t index) {
  return tuning != nullptr && tuning->rejections.contains(candidate)
             ? tuning->rejections.at(candidate).at(index)
             : nullptr;
}

const cukiln_diagnostic* cukiln_tuning_warning(const cukiln_tuning* tuning, size_t index) {
  return tuning != nullptr ? tuning->warnings.at(index) : nullptr;
}

void cukiln_tuning_free(cukiln_tuning* tuning) {
  delete tuning;
}
