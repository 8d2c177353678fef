#include "cukiln/tune.hpp"

#include "diagnostics/report.hpp"
#include "platform/duration.hpp"
#include "tune/contest.hpp"
#include "tune/store.hpp"

namespace cukiln {
namespace detail {
namespace {

void check_tune_options(const TuneOptions& options) {
  if (options.candidates.empty()) {
    fail(code::invalid_option, "there is no candidate to tune",
         "give some, and check that the constraints let at least one through");
  }
  if (!options.launch)
    fail(code::invalid_option, "tuning needs a launch", "set TuneOptions::launch");
  require_seconds(options.budget_seconds, "budget_seconds");
  if (!(options.tolerance.value_or(0) >= 0))
    fail(code::invalid_option, "the tolerance is negative or not a number", "use 0 or more");
  for (const auto position : options.scratch) {
    if (position < options.arguments.size()) continue;
    fail(code::invalid_option, fmt::format("there is no argument {} to be scratch", position),
         "count the arguments from 0");
  }
}

void load_winner(const Engine& engine, const Image& image, const std::string& kernel,
                 const TuneOptions& options, Tuning& tuning) {
  const auto module = engine.load(image);
  tuning.best = tuning.ranking.front().candidate;
  if (options.set_up) options.set_up(module, tuning.best);
  tuning.kernel = module.kernel(kernel);
  tuning.launch = options.launch(tuning.best);
}

/// Nothing if a header has changed since, or if this toolkit refuses the winner.
std::optional<Image> compile_stored(const Engine& engine, const Source& source,
                                    const std::string& kernel, const TuneOptions& options,
                                    const StoredTuning& stored) {
  try {
    auto image = engine.compile(
        source, options_for(stored.tuning.ranking.front().candidate, kernel, options));
    if (digest_of_headers(image) == stored.headers) return image;
  } catch (const Error&) {  // The contest reports it.
  }
  return std::nullopt;
}

}  // namespace
}  // namespace detail

Tuning tune(const Engine& engine, const Source& source, std::string_view kernel,
            const TuneOptions& options) {
  using namespace detail;
  check_tune_options(options);
  const std::string name(kernel);
  const TuningStore store(options.file);
  const auto key = key_of_tuning(engine.device(), source, name, options);
  // Read in any case, so that a damaged file is refused before the work and not after it.
  if (auto stored = store.find(key, options.candidates); stored && !options.retune) {
    if (const auto image = compile_stored(engine, source, name, options, *stored)) {
      auto& tuning = stored->tuning;
      tuning.file = store.path();
      tuning.from_file = true;
      load_winner(engine, *image, name, options, tuning);
      return tuning;
    }
  }

  auto [tuning, winner] = hold_contest(engine, source, name, options);
  try {
    store.store(key, {tuning, digest_of_headers(winner)});
    tuning.file = store.path();
  } catch (const Error& error) {
    auto& warning = tuning.warnings.emplace_back(error.diagnostics().front());
    warning.severity = Severity::warning;
    warning.notes.emplace_back("the result is not stored, so the next start will tune again");
  }
  load_winner(engine, winner, name, options, tuning);
  return tuning;
}

}  // namespace cukiln
