#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/adapt/host_code.hpp"
#include "compile/adapt/launches.hpp"
#include "compile/adapt/source_files.hpp"
#include "compile/adapt/standard_library.hpp"
#include "compile/tools/nvrtc.hpp"

namespace cukiln::detail {

/// Turns a source that is written for nvcc into the texts and options that NVRTC takes.
///
/// A plain kernel goes to NVRTC as it is. Any other source is preprocessed first, and its code is
/// then respelt and rid of host code.
class Adapter {
 public:
  /// Runs the preprocessor. Its text is in the output's `ptx`.
  using Preprocess = std::function<NvrtcOutput(NvrtcInput)>;

  Adapter(const Source& source, const Options& options,
          std::vector<std::string> toolkit_directories, const Dump& dump,
          Dependencies& dependencies);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() = default;

  const SourceFiles& program() const { return program_; }
  /// Null unless the program has been preprocessed.
  const Preprocessed* code() const { return code_.get(); }
  /// What has been changed in that code.
  const TokenEdits& edits() const { return edits_; }
  /// Of the preprocessed code if there is any, and else of the source.
  const Outline& outline() const { return code_ ? code_->outline : program_.outline(); }
  const std::vector<LaunchedInstance>& launches() const { return launches_; }
  /// Absent until the program is known to have some.
  const std::optional<HostCode>& host_code() const { return host_code_; }
  /// Whether the code uses what nvcc has under any standard, and NVRTC only under C++20.
  bool needs_cpp20() const;
  /// Whether the preprocessed code still has the #include of a library's header.
  bool includes(std::string_view header) const;
  /// A name that device code takes from a header of Thrust that NVRTC may refuse; or nothing.
  std::string_view thrust_name_for_host() const;
  /// What each round changed, a line for each change.
  const std::string& log() const { return log_; }
  void note(const std::vector<std::string>& changes);

  /// Puts a character at a spot that fails the compile if the preprocessor keeps it.
  void set_stray(std::optional<Spot> spot) { program_.set_stray(spot); }
  /// For when the macros that NVRTC defines have changed.
  void forget_preprocessing();

  /// Comes before each `input`. Returns the preprocessor's output if that fails.
  std::optional<NvrtcOutput> prepare(const Preprocess& preprocess);
  /// Its arguments go before all others.
  NvrtcInput input();
  /// The messages of a compile of the last input, with their places in the user's files.
  std::vector<PlacedError> messages_in(std::string_view log) const;

  /// Learns from a compile. Returns whether the next input differs.
  bool adapt(const NvrtcOutput& output);
  /// What the generated code calls and the adapter has left out, if anything.
  std::optional<HostCode::Exclusion> missing_code(const NvrtcOutput& output) const;
  /// Why the compiler refuses a use of something that the adapter has replaced.
  std::optional<HostCode::Exclusion> cause_of(const LogMessage& error) const;

 private:
  using Changes = std::vector<std::string>;

  // The passes that learn from errors, in their order.
  Changes find_headers(const std::vector<PlacedError>& errors);
  Changes notice_host_code(const std::vector<PlacedError>& errors);
  Changes notice_dialect(const std::vector<PlacedError>& errors);
  Changes supply_names(const std::vector<PlacedError>& errors);
  Changes withdraw_names(const std::vector<PlacedError>& errors);
  Changes adapt_libraries(const std::vector<PlacedError>& errors);
  Changes repair_host_code(const std::vector<PlacedError>& errors);
  Changes change_int64(const std::vector<PlacedError>& errors);

  void find_host_code();
  void rewrite();
  std::string header_for(std::string_view header) const;
  NvrtcInput with_library(NvrtcInput input) const;

  const Options& options_;
  const std::string wanted_;
  SourceFiles program_;
  StandardLibrary library_;
  bool has_host_code_ = false;
  bool must_preprocess_ = false;
  bool can_preprocess_ = true;
  std::unique_ptr<Preprocessed> code_;
  TokenEdits edits_;
  std::vector<LaunchedInstance> launches_;
  std::optional<HostCode> host_code_;
  std::optional<RewrittenProgram> rewritten_;
  std::set<std::size_t> builtin_powers_;  // The calls of pow that mean NVRTC's, beside the user's.
  Words thrust_names_;                    // What device code takes from Thrust.
  std::set<std::string> switches_;
  int rounds_ = 0;
  std::string log_;
};

}  // namespace cukiln::detail
