// Kernel. Its type is made by hand, as nanobind's classes cannot be called without a tuple and a
// dict being made for each call.
#include "kernel.hpp"

#include <structmember.h>

#include "operands.hpp"

namespace cukiln::python {
namespace {

struct KernelInstance {
  PyObject head;
  vectorcallfunc call;
  const KernelObject* kernel;
};

PyTypeObject* kernel_type = nullptr;

[[gnu::noinline]] void launch_in_full(const KernelObject& self, std::span<PyObject* const> values,
                                      LaunchKeywords& given) {
  Operands operands(self.engine, self.signature.name, self.checked);
  operands.read_arguments(values, self.signature);
  operands.run(given.stream, [&](StreamRef stream) {
    given.launch.stream = stream;
    self.kernel->launch(given.launch, operands.arguments());
  });
}

PyObject* call_kernel(PyObject* object, PyObject* const* arguments, std::size_t count,
                      PyObject* names) try {
  const auto& self = *reinterpret_cast<KernelInstance*>(object)->kernel;
  const std::span values(arguments, count & ~PY_VECTORCALL_ARGUMENTS_OFFSET);
  auto given = launch_from(*self.engine, names, arguments + values.size());
  if (!try_plain_launch(self, values, given)) launch_in_full(self, values, given);
  return nb::none().release().ptr();
} catch (const std::exception&) {
  raise_current();
  return nullptr;
}

int traverse_kernel(PyObject* object, visitproc visit, void* arg) {
  const auto* kernel = kernel_in(object);
  return visit_with_type(object, kernel != nullptr ? kernel->on_reload.ptr() : nullptr, visit, arg);
}

void destroy_kernel(PyObject* object) {
  PyObject_GC_UnTrack(object);
  delete reinterpret_cast<KernelInstance*>(object)->kernel;
  PyObject_GC_Del(object);
  Py_DECREF(kernel_type);
}

PyObject* describe_kernel(PyObject* object) {
  return PyUnicode_FromFormat("<Kernel %s>", kernel_in(object)->signature.name.c_str());
}

nb::object make_kernel_type() {
  static std::array<PyMemberDef, 2> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(KernelInstance, call), READONLY, nullptr}}};
  const char* about =
      "A loaded kernel. Call it with its arguments, and `threads=` or `grid=`.\n\n"
      "The arguments are checked against its signature. The launch goes in `stream=`, or else in\n"
      "the current stream of its arrays' framework. It waits only if an array is on the host.";
  std::array<PyType_Slot, 7> slots{{{Py_tp_call, reinterpret_cast<void*>(&PyVectorcall_Call)},
                                    {Py_tp_dealloc, reinterpret_cast<void*>(&destroy_kernel)},
                                    {Py_tp_traverse, reinterpret_cast<void*>(&traverse_kernel)},
                                    {Py_tp_repr, reinterpret_cast<void*>(&describe_kernel)},
                                    {Py_tp_members, members.data()},
                                    {Py_tp_doc, const_cast<char*>(about)}}};
  PyType_Spec spec{"cukiln._core.Kernel", sizeof(KernelInstance), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  auto* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  kernel_type = reinterpret_cast<PyTypeObject*>(type);
  return nb::borrow(type);
}

}  // namespace

KernelObject::KernelObject(Held<Engine> owner, nb::object callback, Held<Kernel> loaded,
                           std::string_view asked_for)
    : engine(std::move(owner)),
      on_reload(std::move(callback)),
      kernel(std::move(loaded)),
      signature{std::string(asked_for)} {
  unlocked([this] {
    checked = kernel->module().image().checked();
    try {
      signature = kernel->signature();
    } catch (const Error& error) {
      if (error.code() != "ambiguous-kernel") throw;
    }
  });
}

const KernelObject* kernel_in(nb::handle object) noexcept {
  return Py_TYPE(object.ptr()) == kernel_type
             ? reinterpret_cast<KernelInstance*>(object.ptr())->kernel
             : nullptr;
}

nb::handle wrap(KernelObject kernel) noexcept {
  auto* object = PyType_GenericAlloc(kernel_type, 0);
  if (object == nullptr) return {};
  auto& instance = *reinterpret_cast<KernelInstance*>(object);
  instance.call = &call_kernel;
  instance.kernel = new (std::nothrow) KernelObject(std::move(kernel));
  if (instance.kernel != nullptr) return object;
  Py_DECREF(object);
  return PyErr_NoMemory();
}

void bind_kernel(nb::module_& module) {
  nb::class_<KernelResources>(module, "KernelResources", "What a kernel takes of the GPU.")
      .def_ro("registers", &KernelResources::registers, "Per thread.")
      .def_ro("shared_bytes", &KernelResources::shared_bytes, "Static, per block.")
      .def_ro("local_bytes", &KernelResources::local_bytes, "Per thread.")
      .def_ro("spill_bytes", &KernelResources::spill_bytes)
      .def_ro("max_threads_per_block", &KernelResources::max_threads_per_block);

  const auto type = make_kernel_type();
  module.attr("Kernel") = type;
  const auto add_property = [&type](const char* name, const char* about, auto get) {
    const nb::handle property = reinterpret_cast<PyObject*>(&PyProperty_Type);
    type.attr(name) = property(nb::cpp_function(get), nb::none(), nb::none(), about);
  };
  using Self = const KernelObject&;
  add_property("signature", "Raises if the name is overloaded, as `resources` and `handle` do.",
               [](Self self) { return unlocked([&] { return self.kernel->signature(); }); });
  add_property("resources", "Its registers and memory.",
               [](Self self) { return unlocked([&] { return self.kernel->resources(); }); });
  add_property("handle", "The CUfunction.", [](Self self) {
    return reinterpret_cast<std::uintptr_t>(unlocked([&] { return self.kernel->handle(); }));
  });
  add_property("module", "The module that it is in.", [](Self self) {
    return ModuleObject{self.engine, self.on_reload, hold([&] { return self.kernel->module(); })};
  });
}

}  // namespace cukiln::python
