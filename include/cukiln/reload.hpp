#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cukiln/diagnostic.hpp"
#include "cukiln/image.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// What came of an edit.
struct CUKILN_API Reload {
  std::string source{};          ///< The name of the source.
  std::optional<Image> image{};  ///< Nothing if the edit is refused or held back.
  /// Why; or else the image's warnings, and those about variables that lose their values.
  std::vector<Diagnostic> diagnostics{};
  bool quick = false;  ///< It is a quick build, and the outcome of the full one follows.
};

struct ReloadOptions {
  /// Modules follow the files that they were compiled from. Default: CUKILN_RELOAD (1 or 0), else
  /// off.
  std::optional<bool> enabled{};
  /// New code waits for `Engine::apply_reloads`. Otherwise the next launch runs it.
  bool manual = false;
  /// Is called for each edit, on a thread of cukiln's, one call at a time.
  std::function<void(const Reload&)> callback{};
  /// An edit that is slow to compile runs first from a build with few optimizations. Default:
  /// CUKILN_RELOAD_QUICK (1 or 0), else off.
  std::optional<bool> quick{};
};

/// Keeps an `Engine::watch` going. Its last copy ends it, and waits for a callback in progress.
class Watch {
 public:
  Watch() = default;

 private:
  friend class Engine;
  std::shared_ptr<void> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
