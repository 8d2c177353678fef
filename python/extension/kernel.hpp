#pragma once

#include <span>

#include "objects.hpp"
#include "options.hpp"

namespace cukiln::python {

struct KernelObject {
  KernelObject(Held<Engine> owner, nb::object callback, Held<Kernel> loaded,
               std::string_view asked_for);

  Held<Engine> engine;
  nb::object on_reload;
  Held<Kernel> kernel;
  Signature signature;  ///< Only the name, if that is overloaded.
  bool checked = false;
};

/// Null if it is no Kernel.
const KernelObject* kernel_in(nb::handle object) noexcept;
nb::handle wrap(KernelObject kernel) noexcept;

/// The usual launch, without the bookkeeping of Operands: on a GPU and unchecked, with numbers and
/// with device arrays that all belong to one stream. For any other it does nothing, and returns
/// false.
bool try_plain_launch(const KernelObject& kernel, std::span<PyObject* const> values,
                      LaunchKeywords& given);

}  // namespace cukiln::python

template <>
struct nanobind::detail::type_caster<cukiln::python::KernelObject> {
  using Value = cukiln::python::KernelObject;
  static constexpr auto Name = const_name("Kernel");
  template <class>
  using Cast = const Value&;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle object, std::uint32_t, cleanup_list*) noexcept {
    return (kernel = cukiln::python::kernel_in(object)) != nullptr;
  }
  static handle from_cpp(Value made, rv_policy, cleanup_list*) noexcept {
    return cukiln::python::wrap(std::move(made));
  }
  explicit operator const Value&() const { return *kernel; }

  const Value* kernel = nullptr;
};
