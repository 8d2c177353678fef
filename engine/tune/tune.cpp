#include "cukiln/tune.hpp"

#include <algorithm>

#include "compile/adapt/header_scan.hpp"
#include "diagnostics/report.hpp"
#include "platform/duration.hpp"
#include "tune/candidate_runner.hpp"
#include "tune/search.hpp"
#include "tune/store.hpp"

namespace cukiln::detail {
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
  for (const auto* buffers : {&options.other_buffers, &options.scratch_buffers}) {
    for (std::size_t i = 0; i < buffers->size(); ++i) {
      if (ArgumentAccess::data_of((*buffers)[i]).role == ArgumentData::Role::buffer) continue;
      fail(code::invalid_argument,
           fmt::format("{}_buffers[{}] is not a buffer",
                       buffers == &options.other_buffers ? "other" : "scratch", i),
           "pass a Buffer or a View");
    }
  }
}

/// Those of the first candidate that has any stand for all, in the tuning's identity and its
/// memory.
TuneOptions with_first_arguments(TuneOptions options) {
  if (!options.arguments_for) return options;
  if (!options.arguments.empty())
    fail(code::invalid_option, "tuning has both `arguments` and `arguments_for`",
         "give one of them");
  for (const auto& candidate : options.candidates) {
    try {
      options.arguments = options.arguments_for(candidate);
      break;
    } catch (const Error&) {  // The search rejects it.
      if (&candidate == &options.candidates.back()) throw;
    }
  }
  return options;
}

class Tuner {
 public:
  Tuner(const Engine& engine, const Source& source, std::string kernel, const TuneOptions& options)
      : engine_(engine),
        source_(source),
        kernel_(std::move(kernel)),
        options_(options),
        store_(options.file),
        key_(key_of_tuning(engine.device(), source, kernel_, options)) {}

  Tuning run() const {
    // Read in any case, so that a damaged file is refused before the work and not after it.
    if (auto stored = store_.find(key_, options_.candidates); stored && !options_.retune) {
      if (auto tuning = use_stored(std::move(*stored))) return std::move(*tuning);
    }
    auto [tuning, is_verified, headers] = search_candidates(engine_, source_, kernel_, options_);
    const auto image = compile(tuning.ranking.front().candidate);
    load_best(tuning, is_verified ? image : compile(tuning.best));
    StoredTuning result{tuning, digest_of_headers(image), std::move(headers)};
    if (is_verified) result.verified = {integers_of(tuning)};
    try {
      store_.store(key_, result);
      tuning.file = store_.path();
    } catch (const Error& error) {
      auto& warning = tuning.warnings.emplace_back(error.diagnostics().front());
      warning.severity = Severity::warning;
      warning.notes.emplace_back("the result is not stored, so the next start will tune again");
    }
    return tuning;
  }

 private:
  Image compile(const Candidate& candidate) const {
    return engine_.compile(source_, options_for(candidate, source_, kernel_, options_));
  }

  void load_best(Tuning& tuning, const Image& image) const {
    const auto loaded = load_candidate(engine_, image, kernel_, options_, tuning.best);
    tuning.kernel = loaded.kernel;
    tuning.launch = loaded.launch;
    if (options_.arguments_for) tuning.arguments = loaded.arguments;
  }

  std::string integers_of(const Tuning& tuning) const {
    const auto image = tuning.kernel.module().image();
    if (!options_.set_up || !has_writable_variables(data_of(image)))
      return digest_of_integers(engine_, tuning.kernel, options_);
    // In a module of its own, as a reload would take the variables for ones that the program uses.
    const auto copy = load_candidate(engine_, image, kernel_, options_, tuning.best);
    return digest_of_integers(engine_, copy.kernel, options_);
  }

  /// Nothing if a header has changed since, or if the winner does not compile or is wrong now.
  std::optional<Tuning> use_stored(StoredTuning stored) const {
    const HeaderRecorder recorder(source_, options_.compile);
    if (!recorder.hold(stored.all_headers)) return std::nullopt;
    auto tuning = stored.tuning;
    tuning.best = tuning.ranking.front().candidate;
    tuning.file = store_.path();
    tuning.from_file = true;
    try {
      const auto image = compile(tuning.best);
      if (digest_of_headers(image) != stored.headers) return std::nullopt;
      load_best(tuning, image);
    } catch (const Error&) {  // The search reports it.
      return std::nullopt;
    }

    auto& verified = stored.verified;
    if (!options_.problem.empty() && !verified.empty()) return tuning;
    auto integers = integers_of(tuning);
    if (std::count(verified.begin(), verified.end(), integers) > 0) return tuning;
    const auto check = check_candidate(engine_, source_, kernel_, options_, tuning.best);
    if (!check) return std::nullopt;
    tuning.best = check->tuning.best;
    tuning.warnings = check->tuning.warnings;
    load_best(tuning, compile(tuning.best));  // Its `set_up` is to be the last.
    if (!check->is_verified) return tuning;

    constexpr std::size_t most_kept = 64;
    if (verified.size() >= most_kept) verified.erase(verified.begin());
    verified.push_back(std::move(integers));
    if (stored.all_headers.empty())  // A file of version 1 has no such list.
      recorder.add(scan_headers({source_, options_.compile}), false, stored.all_headers);
    try {
      store_.store(key_, stored);
    } catch (const Error&) {  // A file that ships may be read-only. The next start checks again.
    }
    return tuning;
  }

  const Engine& engine_;
  const Source& source_;
  const std::string kernel_;
  const TuneOptions& options_;
  const TuningStore store_;
  const TuningKey key_;
};

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

Tuning tune(const Engine& engine, const Source& source, std::string_view kernel,
            const TuneOptions& options) {
  const auto filled = detail::with_first_arguments(options);
  detail::check_tune_options(filled);
  return detail::Tuner(engine, source, std::string(kernel), filled).run();
}

}  // namespace cukiln::inline CUKILN_RELEASE
