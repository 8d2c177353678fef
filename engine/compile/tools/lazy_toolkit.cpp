#include "compile/tools/lazy_toolkit.hpp"

namespace cukiln::detail {

const Toolkit& LazyToolkit::toolkit() {
  const std::lock_guard lock(mutex_);
  return toolkit_ ? *toolkit_
                  : toolkit_.emplace(settings_.places, settings_.driver.major, settings_.ranked);
}

const Toolkit* LazyToolkit::loaded() {
  const std::lock_guard lock(mutex_);
  return toolkit_ ? &*toolkit_ : nullptr;
}

Target LazyToolkit::target_for(const Destination& destination) {
  const auto& info = toolkit().info();
  if (!destination.named) return choose_target(destination.architecture, info, settings_.driver);
  require_supported(destination.architecture, info);
  return *destination.named;
}

}  // namespace cukiln::detail
