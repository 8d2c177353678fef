#include "cukiln/module.hpp"

#include "module/state.hpp"

namespace cukiln::inline CUKILN_RELEASE {

Kernel Module::kernel(std::string_view name) const {
  Kernel kernel;
  kernel.state_ = {state_, &detail::require(state_, "the module").kernel(name)};
  return kernel;
}

detail::Memory Module::find_variable(std::string_view name, const detail::HostType& type) const {
  return detail::require(state_, "the module").variable(name, type);
}

Image Module::image() const {
  const auto no_swap = detail::require(state_, "the module").steady();
  return Image(state_->code().image);
}

CUmod_st* Module::handle() const {
  const auto no_swap = detail::require(state_, "the module").steady();
  state_->code().exposed = true;
  return state_->code().module->handle();
}

Future<Reload> Module::reload(std::string text) const {
  if (const auto& feed = detail::require(state_, "the module").feed)
    return feed->hand_in(std::move(text));
  detail::fail(detail::code::invalid_option, "the module is not live, so it takes no new text",
               "set EngineOptions::reload.enabled or CUKILN_RELOAD=1, and load the image of a "
               "compile, not that of another module");
}

Module Kernel::module() const {
  Module module;
  module.state_ = {state_, &detail::require(state_, "the kernel").module};
  return module;
}

}  // namespace cukiln::inline CUKILN_RELEASE
