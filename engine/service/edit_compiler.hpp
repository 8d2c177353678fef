#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "compile/request/request.hpp"
#include "platform/log.hpp"

namespace cukiln::detail {

/// One compile of an edit. If it was stopped, it has neither an image nor diagnostics.
struct Attempt {
  std::optional<Image> image{};
  std::vector<Diagnostic> diagnostics{};
  Dependencies dependencies{};
};

/// A quick build is optimized little, and is never cached.
enum class Tier { full, quick };

/// What reloading needs of a compiler.
class EditCompiler {
 public:
  virtual ~EditCompiler() = default;

  /// Gives up soon after `stop` is set. Does not throw.
  virtual Attempt attempt(BuildRequest request, Tier tier, const std::atomic<bool>& stop) = 0;
  /// On another thread.
  virtual void run_later(std::function<void()> task) = 0;
  virtual const Log& log() const = 0;
};

}  // namespace cukiln::detail
