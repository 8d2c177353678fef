// Module and Kernel.
#include "operands.hpp"
#include "options.hpp"

namespace cukiln::python {
namespace {

/// A type's slot, as nanobind's dispatch for `*args` and `**kwargs` would take as long as all this.
PyObject* launch_kernel(PyObject* object, PyObject* values, PyObject* keywords) try {
  if (!nb::inst_ready(object)) throw nb::type_error("a Kernel comes from an Engine or a Module");
  const auto& self = *nb::inst_ptr<KernelObject>(object);
  auto given = launch_from(*self.engine, keywords);
  Operands operands(self.engine, self.signature.name, self.checked);
  operands.read_arguments(values, self.signature);
  operands.run(given.stream, [&](StreamRef stream) {
    given.launch.stream = stream;
    self.kernel->launch(given.launch, operands.arguments());
  });
  return nb::none().release().ptr();
} catch (const std::exception&) {
  raise_current();
  return nullptr;
}

void bind_kernel(nb::module_& module) {
  nb::class_<KernelResources>(module, "KernelResources", "What a kernel takes of the GPU.")
      .def_ro("registers", &KernelResources::registers, "Per thread.")
      .def_ro("shared_bytes", &KernelResources::shared_bytes, "Static, per block.")
      .def_ro("local_bytes", &KernelResources::local_bytes, "Per thread.")
      .def_ro("spill_bytes", &KernelResources::spill_bytes)
      .def_ro("max_threads_per_block", &KernelResources::max_threads_per_block);

  using Self = KernelObject;
  static const std::array<PyType_Slot, 2> slots{
      {{Py_tp_call, reinterpret_cast<void*>(&launch_kernel)}}};
  nb::class_<Self>(module, "Kernel", nb::type_slots(slots.data()),
                   "A loaded kernel. Call it with its arguments, and `threads=` or `grid=`.\n\n"
                   "The arguments are checked against its signature. The launch goes in `stream=`, "
                   "or else in\nthe current stream of its arrays' framework. It waits only if an "
                   "array is on the host.")
      .def_prop_ro(
          "signature",
          [](const Self& self) { return unlocked([&] { return self.kernel->signature(); }); },
          "Raises if the name is overloaded, as `resources` and `handle` do.")
      .def_prop_ro(
          "resources",
          [](const Self& self) { return unlocked([&] { return self.kernel->resources(); }); })
      .def_prop_ro(
          "handle",
          [](const Self& self) {
            return reinterpret_cast<std::uintptr_t>(
                unlocked([&] { return self.kernel->handle(); }));
          },
          "The CUfunction.")
      .def_prop_ro("module",
                   [](const Self& self) {
                     return ModuleObject{self.engine, hold([&] { return self.kernel->module(); })};
                   })
      .def("__repr__", [](const Self& self) { return "<Kernel " + self.signature.name + ">"; });
}

}  // namespace

KernelObject::KernelObject(Held<Engine> owner, Held<Kernel> loaded, std::string_view asked_for)
    : engine(std::move(owner)), kernel(std::move(loaded)), signature{std::string(asked_for)} {
  unlocked([this] {
    checked = kernel->module().image().checked();
    try {
      signature = kernel->signature();
    } catch (const Error& error) {
      if (error.code() != "ambiguous-kernel") throw;
    }
  });
}

void bind_modules(nb::module_& module) {
  bind_kernel(module);
  using Self = ModuleObject;
  nb::class_<Self>(module, "Module", "An image loaded on a device, with its own variables.")
      .def(
          "kernel",
          [](const Self& self, const std::string& name) {
            return KernelObject(self.engine, hold([&] { return self.module->kernel(name); }), name);
          },
          "name"_a,
          "Finds a kernel by its source name or its symbol. 'fill(float*, int)' picks an overload.")
      .def(
          "variable",
          [](const Self& self, const std::string& name, const DTypeLike& dtype) {
            return variable_of(self, name, dtype);
          },
          "name"_a, "dtype"_a.none(),
          "`dtype` is the variable's type or, for an array, its elements'.")
      .def_prop_ro(
          "image",
          [](const Self& self) {
            return ImageObject{unlocked([&] { return self.module->image(); })};
          },
          "The code that runs now.")
      .def_prop_ro(
          "handle",
          [](const Self& self) {
            return reinterpret_cast<std::uintptr_t>(
                unlocked([&] { return self.module->handle(); }));
          },
          "The CUmodule.")
      .def(
          "reload",
          [](const Self& self, const std::string& text) {
            return FutureObject<Reload>{unlocked([&] { return self.module->reload(text); })};
          },
          "text"_a, nb::keep_alive<0, 1>(),
          "Treats `text` as a save of the source, which needs reloading to be on.");
}

}  // namespace cukiln::python
