#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "module/shared_modules.hpp"
#include "module/state.hpp"
#include "platform/fork.hpp"
#include "reload/watcher.hpp"

namespace cukiln::detail {

/// Loads an engine's modules and, if reloading is on, keeps them live.
class Reloader : public std::enable_shared_from_this<Reloader> {
 public:
  /// Throws `invalid-option`.
  Reloader(ReloadOptions options, std::shared_ptr<EditCompiler> compiler);

  /// Without a recipe the module is not live.
  std::shared_ptr<ModuleState> load(const std::shared_ptr<Device>& device,
                                    std::shared_ptr<const ImageData> image, const Recipe* recipe,
                                    LoadSettings settings);
  /// Returns how many modules have new code.
  std::size_t apply();
  std::shared_ptr<void> watch(const Recipe& recipe, std::function<void(const Reload&)> callback);

 private:
  class Subscription;

  void announce(const Reload& outcome, bool is_awaited, const Follower& follower) const;

  const ReloadOptions options_;
  const std::shared_ptr<EditCompiler> compiler_;
  std::optional<Log> standard_error_;  // In place of a log that is off.
  SharedModules shared_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<ModuleState>> modules_;
  PerProcess<Watcher> watcher_;  // Last, as its thread uses the compiler.
};

}  // namespace cukiln::detail
