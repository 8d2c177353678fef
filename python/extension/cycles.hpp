#pragma once

#include <array>

#include "interpreter.hpp"

/// A callback often leads back to the object that has it, as a bound method of its owner does.
/// Python's collector frees such a cycle only if it sees every reference in it. So Python objects
/// own the callbacks, and the engine has weak references.
namespace cukiln::python {

/// A callable that calls `callback`, and that can have weak references whatever that is.
inline nb::object own_callback(nb::handle callback) {
  return helper("functools", "partial")(callback);
}

/// For `tp_traverse` of an object that has one such reference, which may be null.
inline int visit_with_type(PyObject* self, nb::handle reference, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(reference.ptr());
  return 0;
}

/// Makes a class show `member` to the collector.
template <class Object, auto member>
nb::type_slots shows_to_collector() {
  constexpr auto traverse = [](PyObject* self, visitproc visit, void* arg) {
    return visit_with_type(
        self, nb::inst_ready(self) ? nb::handle(nb::inst_ptr<Object>(self)->*member) : nullptr,
        visit, arg);
  };
  static const std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(+traverse)}}};
  return slots.data();
}

}  // namespace cukiln::python
