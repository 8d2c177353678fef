#include "cukiln/module.hpp"

#include "device/arguments.hpp"
#include "diagnostics/text.hpp"
#include "module/state.hpp"

namespace cukiln {

Kernel Module::kernel(std::string_view name) const {
  detail::require(state_, "the module");
  Kernel kernel;
  kernel.state_ = std::make_shared<const detail::KernelState>(state_, name);
  return kernel;
}

detail::Memory Module::find_variable(std::string_view name, const detail::HostType& type,
                                     std::size_t size) const {
  const auto& module = detail::require(state_, "the module");
  const auto& variable = detail::find_variable(*module.image, name);
  // Code keeps only this much of a variable's type: its size, and whether a number is floating.
  const bool is_floating = type.type.kind == TypeKind::floating;
  const bool holds_floating = variable.scalar.kind == TypeKind::floating;
  const bool either_is_opaque =
      variable.scalar.kind == TypeKind::unknown || type.type.kind == TypeKind::unknown;
  const bool fits = either_is_opaque
                        ? variable.size % size == 0
                        : variable.size == size && (is_floating == holds_floating ||
                                                    type.type.kind == TypeKind::structure);
  if (!fits) {
    const char* nature = either_is_opaque ? "an object"
                         : holds_floating ? "a floating-point number"
                                          : "an integer or pointer";
    detail::fail(detail::code::invalid_argument,
                 fmt::format("'{}' is {} of {}, but was asked for as '{}' ({})", variable.name,
                             nature, detail::counted(variable.size, "byte"), name_of(type),
                             detail::counted(size, "byte")),
                 "name its type or, for an array, its element type");
  }
  return {{state_, module.device.get()},
          module.device->tag(),
          module.code->variable(variable),
          variable.size};
}

Image Module::image() const {
  return Image(detail::require(state_, "the module").image);
}

CUmod_st* Module::handle() const {
  return detail::require(state_, "the module").code->handle();
}

}  // namespace cukiln
