#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "compile/tools/header_listing.hpp"

namespace cukiln::detail {

/// The directives that begin `source`, up to the end of the one on `last_line` and of the #if
/// around it. Fewer if code comes first; nothing if they cannot be precompiled.
std::optional<std::string_view> leading_directives(std::string_view source, int last_line);

/// Runs NVRTC, with the headers that begin a source precompiled if they have been seen before.
///
/// A precompiled header serves only the process that made it, and NVRTC does not notice when a
/// header in it changes. So each lives in memory, with dependencies of its own.
class NvrtcRunner {
 public:
  /// Only a worker is `enabled`: NVRTC's heap for them is global, and the host may use it.
  explicit NvrtcRunner(bool enabled) : enabled_(enabled) {}

  /// What lies up to `last_line` of the source is worth precompiling. Without one, nothing is.
  NvrtcOutput run(const Toolkit& toolkit, const NvrtcInput& input, std::optional<int> last_line,
                  Dependencies& dependencies);

  NvrtcOutput preprocess(const Toolkit& toolkit, NvrtcInput input, Dependencies& dependencies) {
    return log_.preprocess(toolkit, std::move(input), dependencies);
  }

  /// Begins a `run` to PTX that is likely to follow, beside the others. Only a worker does.
  void run_early(const Toolkit& toolkit, NvrtcInput input, std::optional<int> last_line);
  void forget_early_run() { log_.forget_early_run(); }

  /// Making one takes longer than a compile, so it is best left to an idle moment.
  bool has_plan() const { return !plans_.empty(); }
  void follow_plan();
  bool has_any() const;
  /// How many runs have had heavy headers, and how many of those found them precompiled.
  int heavy_runs() const { return heavy_runs_; }
  int hits() const { return hits_; }

 private:
  struct Plan {
    std::string key;
    const Toolkit* toolkit;
    NvrtcInput input;  // Its source is the directives alone.
    std::string directory;
  };
  struct PrecompiledHeader {
    std::string key;
    Descriptor file{};  // None if these headers cannot be precompiled.
    Dependencies dependencies{};
    std::map<std::string, std::string> digests{};  // Of the headers in memory that it holds.
  };

  std::optional<std::string_view> directives_of(const Toolkit& toolkit, const NvrtcInput& input,
                                                std::optional<int> last_line) const;
  PrecompiledHeader* find(const std::string& key, const NvrtcInput& input);
  void make(Plan plan);
  void forget_plan(const std::string& key);

  bool enabled_;
  HeaderListing log_;
  std::list<PrecompiledHeader> kept_;  // The last used comes first.
  std::list<Plan> plans_;              // The last made comes first.
  std::map<std::string, int> sightings_;
  bool has_heap_ = false;
  int heavy_runs_ = 0;
  int hits_ = 0;
};

}  // namespace cukiln::detail
