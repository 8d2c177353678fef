#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// A macro, and the values to try for it.
struct Choice {
  std::string name{};
  std::vector<Constant> values{};
};

/// One variant of a kernel.
struct CUKILN_API Candidate {
  std::vector<Define> defines{};

  /// The value of a macro that is an integer or a bool.
  std::int64_t operator[](std::string_view name) const;
};

/// "BLOCK=256 ITEMS=4".
CUKILN_API std::string to_text(const Candidate& candidate);

/// Every combination that meets the constraint, from that of the first values on.
CUKILN_API std::vector<Candidate> combinations(
    const std::vector<Choice>& choices,
    const std::function<bool(const Candidate&)>& constraint = {});

/// What became of a candidate.
struct Trial {
  Candidate candidate{};
  double microseconds = 0;                ///< The median of its launches; 0 if it was rejected.
  std::vector<Diagnostic> diagnostics{};  ///< Why it was rejected.
};

/// The callbacks run on the calling thread.
struct TuneOptions {
  std::vector<Candidate> candidates{};
  std::function<Launch(const Candidate&)> launch{};
  std::vector<Argument> arguments{};
  /// For every candidate, whose own defines are added.
  Options compile{};
  /// Called for each module that is loaded, to set its variables.
  std::function<void(const Module&, const Candidate&)> set_up{};

  /// Writes the right output to the buffers. Default: the first candidate that runs.
  std::function<void()> reference{};
  /// How far floats may be from the reference, relative to their size. Default: by their type.
  std::optional<double> tolerance{};
  /// Memory that the kernel reaches through a raw pointer, and that the engine did not allocate.
  std::vector<Argument> other_buffers{};
  /// The positions of the arguments whose content, and all behind it, may differ between
  /// candidates.
  std::vector<std::size_t> scratch{};

  /// For compiling and timing together. 0 for no limit.
  double budget_seconds = 30;
  /// Called after each candidate.
  std::function<void(const Trial&)> progress{};

  /// Names the problem's size. Default: the sizes of the buffers and of the first launch.
  std::string problem{};
  /// Where results are kept. Default: CUKILN_TUNING_FILE, else $XDG_DATA_HOME/cukiln/tuning.json.
  std::string file{};
  /// Tunes even if the file has a result, and replaces that.
  bool retune = false;

  /// More that is restored and not compared: memory behind pointers, and variables by name.
  std::vector<Argument> scratch_buffers{};
  std::vector<std::string> scratch_variables{};

  /// In place of `arguments`, if they depend on the candidate. They may differ only in numbers, and
  /// in tensor maps of the same memory.
  std::function<std::vector<Argument>(const Candidate&)> arguments_for{};
};

struct Tuning {
  /// The fastest; or the reference, if its output was such that nothing could be verified.
  Candidate best{};
  Kernel kernel{};
  Launch launch{};

  std::vector<Trial> ranking{};  ///< The fastest first.
  std::vector<Trial> rejected{};
  std::size_t untried = 0;  ///< For lack of time.
  std::string file{};
  bool from_file = false;  ///< Then nothing was timed, and each list has at most 32 trials.
  std::vector<Diagnostic> warnings{};
  std::vector<Argument> arguments{};  ///< What `arguments_for` gives for the winner.
};

/// Finds the fastest candidate whose output is right, unless the file knows it already. The buffers
/// are as they were afterwards. Throws if no candidate works, or if one costs the process its GPU.
CUKILN_API Tuning tune(const Engine& engine, const Source& source, std::string_view kernel,
                       const TuneOptions& options);

}  // namespace cukiln::inline CUKILN_RELEASE
