#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "compile/request/recipe.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "image/input_kind.hpp"
#include "platform/duration.hpp"
#include "platform/interrupt.hpp"
#include "platform/promise.hpp"
#include "tune/candidate_runner.hpp"
#include "tune/unread_macros.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t tried_in_order = 16;
constexpr std::size_t most_finalists = 8;
constexpr double finalist_margin = 1.25;
constexpr int most_final_rounds = 31;

double median_time(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[(times.size() - 1) / 2];
}

/// After the first few, the order is random, so that a budget that runs out has seen a fair sample.
std::vector<std::size_t> order_of_trials(std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin() + std::min(count, tried_in_order), order.end(), std::mt19937());
  return order;
}

/// A heat for each candidate as it is compiled, and then a final for the fastest.
class CandidateSearch {
 public:
  CandidateSearch(const Engine& engine, const Source& source, const std::string& kernel,
                  const TuneOptions& options)
      : engine_(engine),
        source_(source),
        kernel_(kernel),
        options_(options),
        runner_(engine, options),
        recorder_(source, options.compile) {}
  CandidateSearch(const CandidateSearch&) = delete;
  CandidateSearch& operator=(const CandidateSearch&) = delete;
  ~CandidateSearch() {
    // The rest may as well reach the cache, but `find_header` could outlive what it refers to.
    if (options_.compile.find_header || std::uncaught_exceptions() > 0)
      Pending<Image>::abandon(compiles_);
  }

  SearchResult run() {
    run_heats();
    run_final();
    if (result_.ranking.empty()) fail_all_rejected();
    require_trusted_reference();
    std::stable_sort(result_.ranking.begin(), result_.ranking.end(), is_faster);
    add_warnings();
    return conclude(result_.ranking.front().candidate);
  }

  std::optional<SearchResult> check(const Candidate& winner) {
    const auto passes = [this](const Candidate& candidate) {
      Trial trial{candidate};
      compiles_ = {
          engine_.compile_async(source_, options_for(candidate, source_, kernel_, options_))};
      auto loaded = enter(trial, compiles_.front());
      compiles_.clear();
      return loaded && verify(trial, *loaded, [](double) {});
    };
    for (const auto& candidate : options_.candidates) {
      if (options_.reference || to_text(candidate) == to_text(winner) || passes(candidate)) break;
    }
    if (!passes(winner)) return std::nullopt;
    // Nothing was shown of the winner, and the user's reference is no kernel to fall back on.
    if (options_.reference && !runner_.outputs().has_changed()) {
      first_right_.reset();
      for (const auto& candidate : options_.candidates) {
        if (passes(candidate)) break;
      }
    }
    return conclude(winner);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Finalist {
    Trial trial;
    Image image;
    std::optional<LoadedCandidate> loaded{};
    std::vector<double> times{};
  };

  static bool is_faster(const Trial& a, const Trial& b) { return a.microseconds < b.microseconds; }

  Clock::time_point end_of(double share) const {
    const auto budget = options_.budget_seconds;
    return start_ + duration_of(budget > 0 ? budget * share : HUGE_VAL);
  }
  double seconds_until(double share) const {
    return std::chrono::duration<double>(end_of(share) - Clock::now()).count();
  }

  void run_heats() {
    const auto& candidates = options_.candidates;
    const auto order = order_of_trials(candidates.size());
    const std::size_t ahead = std::thread::hardware_concurrency() + 2;
    std::size_t done = 0;
    for (; done < order.size(); ++done) {
      while (compiles_.size() < std::min(ahead, order.size() - done)) {
        const auto& next = candidates[order[done + compiles_.size()]];
        compiles_.push_back(
            engine_.compile_async(source_, options_for(next, source_, kernel_, options_)));
      }
      // However short the budget, the first few get a chance to give a result.
      if ((!finalists_.empty() || done >= tried_in_order) &&
          (!compiles_.front().done(seconds_until(0.9)) || Clock::now() >= end_of(0.9)))
        break;
      const auto trial = run_heat(candidates[order[done]], compiles_.front());
      compiles_.pop_front();
      if (options_.progress) options_.progress(trial);
    }
    result_.untried = order.size() - done;
  }

  SearchResult conclude(const Candidate& fastest) {
    const bool is_verified = runner_.outputs().has_changed();
    result_.best = is_verified ? fastest : first_right_.value_or(fastest);
    if (!is_verified) {
      warn(fmt::format(
               "the reference changes no buffer and no variable, so nothing could be verified, "
               "and the first candidate that runs is used: {}",
               to_text(result_.best)),
           "tune on real inputs, and clear the outputs first");
    }
    return {result_, is_verified, headers_};
  }

  /// Nothing if the candidate is rejected.
  std::optional<LoadedCandidate> enter(Trial& trial, const Future<Image>& compile) {
    std::optional<Image> image;
    attempt(trial, [&] { image = record_headers(compile); });
    return image ? enter(trial, *image) : std::nullopt;
  }

  std::optional<LoadedCandidate> enter(Trial& trial, const Image& image) {
    runner_.restore();
    std::optional<LoadedCandidate> loaded;
    attempt(trial,
            [&] { loaded = load_candidate(engine_, image, kernel_, options_, trial.candidate); });
    if (loaded) runner_.prepare_for(*loaded);
    return loaded;
  }

  Image record_headers(const Future<Image>& compile) {
    try {
      auto image = compile.get();
      if (const auto& result = recipe_of(image)->result)
        recorder_.add(result->dependencies, false, headers_);
      return image;
    } catch (const BuildFailure& failure) {
      recorder_.add(failure.result->dependencies, failure.code() == code::missing_header, headers_);
      throw;
    }
  }

  /// `then` gets the time of the launch, if the output is right.
  bool verify(Trial& trial, const LoadedCandidate& loaded,
              const std::function<void(double)>& then) {
    const bool is_right = attempt(trial, [&] { then(runner_.verify(loaded)); });
    if (!is_right || first_right_) return is_right;
    first_right_ = trial.candidate;
    if (const auto& output = runner_.outputs().filled_with_nan();
        !output.empty() && !options_.reference)
      distrust_reference(fmt::format("writes nothing but NaN to {}", output));
    return true;
  }

  Trial run_heat(const Candidate& candidate, const Future<Image>& compile) {
    Trial trial{candidate};
    const auto loaded = enter(trial, compile);
    unread_.add(candidate, loaded ? &*loaded : nullptr);
    const bool is_right =
        loaded && verify(trial, *loaded, [&](double first) {
          const int launches = first < 2e3 ? 7 : first < 2e4 ? 3 : first < 2e5 ? 1 : 0;
          trial.microseconds = launches > 0 ? median_time(runner_.time(*loaded, launches)) : first;
        });
    if (is_right) qualify({trial, loaded->kernel.module().image()});
    return trial;
  }

  [[noreturn]] void distrust_reference(std::string_view reason) const {
    fail(code::wrong_output,
         fmt::format("the first candidate, {}, {}, so it cannot be the reference",
                     to_text(first_right_.value()), reason),
         "check the inputs, put a right candidate first, or give TuneOptions::reference");
  }

  void require_trusted_reference() const {
    if (has_number_for_nan_ && !options_.reference && result_.ranking.size() == 1)
      distrust_reference("leaves NaN where another writes numbers, and no other agrees with it");
  }

  void qualify(Finalist finalist) {
    const auto slower = std::find_if(finalists_.begin(), finalists_.end(), [&](const auto& other) {
      return is_faster(finalist.trial, other.trial);
    });
    finalists_.insert(slower, std::move(finalist));
    const double limit = finalist_margin * finalists_.front().trial.microseconds;
    while (finalists_.size() > most_finalists || finalists_.back().trial.microseconds > limit) {
      result_.ranking.push_back(std::move(finalists_.back().trial));
      finalists_.pop_back();
    }
  }

  /// The finalists take turns, so that a change of the clocks touches all alike. Each is verified
  /// again, which may catch a race.
  void run_final() {
    if (Clock::now() < end_of(1)) {
      std::erase_if(finalists_, [this](Finalist& finalist) {
        finalist.loaded = enter(finalist.trial, finalist.image);
        return !finalist.loaded || !verify(finalist.trial, *finalist.loaded, [](double) {});
      });
    }
    const auto enough = std::min(end_of(1), Clock::now() + std::chrono::seconds(1));
    for (int round = 0; round < most_final_rounds && finalists_.size() > 1 &&
                        Clock::now() < (round < 3 ? end_of(1) : enough);
         ++round) {
      std::erase_if(finalists_, [this](Finalist& finalist) {
        return finalist.loaded && !attempt(finalist.trial, [&] {
                 finalist.times.push_back(runner_.time(*finalist.loaded, 1).front());
               });
      });
    }
    for (auto& finalist : finalists_) {
      if (finalist.times.size() >= 3) finalist.trial.microseconds = median_time(finalist.times);
      result_.ranking.push_back(finalist.trial);
    }
  }

  /// Rejects the candidate if `work` fails by its fault.
  bool attempt(Trial& trial, const std::function<void()>& work) {
    check_for_interrupt();
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.code() == code::missing_toolkit || error.code() == code::driver_too_old) throw;
      require_device_after(error, trial.candidate);
      const auto* wrong = dynamic_cast<const WrongOutput*>(&error);
      has_number_for_nan_ |= wrong != nullptr && wrong->has_number_for_nan;
      trial.microseconds = 0;
      trial.diagnostics = error.diagnostics();
      result_.rejected.push_back(trial);
      return false;
    }
  }

  void require_device_after(const Error& error, const Candidate& candidate) const {
    try {
      engine_.synchronize();
    } catch (const Error&) {
      if (engine_.device().emulated) return;
      auto diagnostic = error.diagnostics().front();
      diagnostic.notes.insert(diagnostic.notes.begin(), "while tuning " + to_text(candidate));
      diagnostic.fix = "leave that candidate out, or tune checked code to find its fault";
      fail(std::move(diagnostic));
    }
  }

  [[noreturn]] void fail_all_rejected() const {
    std::vector<Diagnostic> diagnostics;
    std::set<std::string> said;
    for (const auto& trial : result_.rejected) {
      auto cause = trial.diagnostics.front();
      if (said.size() >= 10 || !said.insert(to_text(cause)).second) continue;
      cause.notes.push_back("with " + to_text(trial.candidate));
      diagnostics.push_back(std::move(cause));
    }
    diagnostics.front().notes.push_back(
        fmt::format("no candidate works, of {} tried", result_.rejected.size()));
    throw Error(std::move(diagnostics));
  }

  void warn(std::string message, std::string fix) {
    result_.warnings.push_back({.severity = Severity::warning,
                                .code = code::incomplete_tuning,
                                .message = std::move(message),
                                .fix = std::move(fix)});
  }

  void add_warnings() {
    if (result_.untried > 0) {
      warn(fmt::format("the budget ran out with {} of {} untried", result_.untried,
                       counted(options_.candidates.size(), "candidate")),
           "tune again with a larger budget; what has been compiled is cached");
    }
    for (const auto& name : unread_.names()) {
      warn(fmt::format("'{}' is varied, but changes neither the code nor the launch", name),
           "check its spelling, or leave it out");
    }
  }

  const Engine& engine_;
  const Source& source_;
  const std::string& kernel_;
  const TuneOptions& options_;
  const Clock::time_point start_ = Clock::now();
  CandidateRunner runner_;
  HeaderRecorder recorder_;
  std::deque<Future<Image>> compiles_;
  std::vector<Finalist> finalists_;  // The fastest first.
  Tuning result_;
  std::optional<Candidate> first_right_;
  bool has_number_for_nan_ = false;  // Where the reference has that.
  HeaderRecords headers_;
  UnreadMacros unread_;
};

}  // namespace

Options options_for(const Candidate& candidate, const Source& source, const std::string& kernel,
                    const TuneOptions& options) {
  auto result = options.compile;
  result.kernels.push_back(kernel);
  const auto is_cuda = [](const Source& unit) { return kind_of(unit) == InputKind::cuda; };
  // Of code that is compiled already, only the launch varies.
  if (is_cuda(source) || std::any_of(result.link.begin(), result.link.end(), is_cuda))
    result.defines.insert(result.defines.end(), candidate.defines.begin(), candidate.defines.end());
  return result;
}

SearchResult search_candidates(const Engine& engine, const Source& source,
                               const std::string& kernel, const TuneOptions& options) {
  engine.synchronize();  // An earlier kernel's fault is not the first candidate's.
  return CandidateSearch(engine, source, kernel, options).run();
}

std::optional<SearchResult> check_candidate(const Engine& engine, const Source& source,
                                            const std::string& kernel, const TuneOptions& options,
                                            const Candidate& candidate) {
  engine.synchronize();
  return CandidateSearch(engine, source, kernel, options).check(candidate);
}

}  // namespace cukiln::detail
