#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "compile/tools/precompiled_header.hpp"

namespace cukiln::detail {

/// A compile that had heavy headers, and no precompiled copy of them.
struct HeaderPlan {
  std::string key;
  const Toolkit* toolkit;
  NvrtcInput input;
  std::size_t directives_size;
  std::string directory;
  std::string output_digest;  ///< Empty if the store is known to be of no use.

  Preamble preamble() const { return {input, directives_size}; }
};

/// The precompiled headers that processes share.
class HeaderStore {
 public:
  virtual ~HeaderStore() = default;

  /// One that serves the input. It has no file if it is refused, or cannot be shared.
  virtual std::optional<PrecompiledHeader> find(const Toolkit& toolkit, const std::string& key,
                                                const NvrtcInput& input) = 0;
  /// Returns at once, with whether some process is now making it.
  virtual bool make_later(const HeaderPlan& plan) = 0;
};

/// Runs NVRTC, with a source's preamble precompiled if that has been seen before. What no store
/// can hold is kept in memory, for this process alone.
class NvrtcRunner {
 public:
  /// Only a worker is `enabled`: NVRTC's heap for them is global, and the host may use it.
  explicit NvrtcRunner(bool enabled) : enabled_(enabled) {}
  /// Null for none.
  void use_store(HeaderStore* store) { store_ = store; }

  /// What lies up to `last_line` of the source is worth precompiling. Without one, nothing is.
  NvrtcOutput run(const Toolkit& toolkit, const NvrtcInput& input, std::optional<int> last_line,
                  Dependencies& dependencies);

  NvrtcOutput preprocess(const Toolkit& toolkit, NvrtcInput input, Dependencies& dependencies) {
    return log_.preprocess(toolkit, std::move(input), dependencies);
  }

  /// Begins a `run` to PTX that is likely to follow, beside the others. Only a worker does.
  void run_early(const Toolkit& toolkit, NvrtcInput input, std::optional<int> last_line);
  void forget_early_run() { log_.forget_early_run(); }

  /// Making one takes longer than a compile, so it is left to the store, or else to an idle moment.
  void leave_plans_to_store();
  bool has_plan() const { return !plans_.empty(); }
  void follow_plan();
  /// Whether it has one, or expects one of the store.
  bool has_any() const;
  /// How many runs have had heavy headers, and how many of those found them precompiled.
  int heavy_runs() const { return heavy_runs_; }
  int hits() const { return hits_; }

 private:
  struct Kept {
    std::string key;
    PrecompiledHeader header;
  };

  std::optional<Preamble> preamble_of(const Toolkit& toolkit, const NvrtcInput& input,
                                      std::optional<int> last_line);
  /// Valid until the next call.
  PrecompiledHeader* find(const Toolkit& toolkit, const std::string& key, const NvrtcInput& input);
  void make(const Toolkit& toolkit, const std::string& key, const Preamble& preamble);
  void forget_plan(const std::string& key);

  bool enabled_;
  HeaderListing log_;
  HeaderStore* store_ = nullptr;
  std::optional<PrecompiledHeader> stored_;  // The store's last answer.
  std::list<Kept> kept_;                     // The last used comes first.
  std::list<HeaderPlan> plans_;              // The last made comes first.
  std::map<std::string, int> sightings_;
  bool has_heap_ = false;
  bool relies_on_store_ = false;
  int heavy_runs_ = 0;
  int hits_ = 0;
};

}  // namespace cukiln::detail
