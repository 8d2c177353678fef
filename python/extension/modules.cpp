// Module.
#include "kernel.hpp"

namespace cukiln::python {

void bind_modules(nb::module_& module) {
  using Self = ModuleObject;
  nb::class_<Self>(module, "Module", "An image loaded on a device, with its own variables.",
                   shows_to_collector<Self, &Self::on_reload>())
      .def(
          "kernel",
          [](const Self& self, const std::string& name) {
            return KernelObject(self.engine, self.on_reload,
                                hold([&] { return self.module->kernel(name); }), name);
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
            return FutureObject<Reload>{nb::find(self),
                                        unlocked([&] { return self.module->reload(text); })};
          },
          "text"_a, "Treats `text` as a save of the source, which needs reloading to be on.");
}

}  // namespace cukiln::python
