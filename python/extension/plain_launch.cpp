#include "kernel.hpp"
#include "lifetimes.hpp"
#include "short_list.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

bool add_number(PyObject* value, ShortList<Argument>& arguments) {
  if (PyFloat_CheckExact(value)) return arguments.add(PyFloat_AsDouble(value)), true;
  if (PyBool_Check(value)) return arguments.add(value == Py_True), true;
  if (value == Py_None) return arguments.add(nullptr), true;
  int overflow = 0;
  if (PyLong_CheckExact(value)) {
    const std::int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) return arguments.add(number), true;
  }
  return false;
}

bool add_plain_array(const Array& array, const Layout* element, ShortList<Argument>& arguments) {
  if (array.on_host || element == nullptr || element->size != array.type.size()) return false;
  const auto* buffer = array.buffer;
  if (buffer != nullptr && buffer->is_variable) return false;
  const auto address = buffer != nullptr ? l2_window(buffer->memory->bytes).address
                                         : reinterpret_cast<std::uintptr_t>(array.address);
  if (element->alignment > 1 && (address & (element->alignment - 1)) != 0) return false;
  buffer != nullptr ? arguments.add(buffer->memory->bytes, array.type)
                    : arguments.add(array.address, array.type, array.read_only);
  return true;
}

}  // namespace

bool try_plain_launch(const KernelObject& kernel, std::span<PyObject* const> values,
                      LaunchKeywords& given) {
  const auto& parameters = kernel.signature.parameters;
  const auto& engine = *kernel.engine;
  if (kernel.checked || values.size() != parameters.size() || values.size() > short_list_size ||
      engine.device().emulated)
    return false;
  ShortList<Argument> arguments;
  ShortList<Array> arrays;
  const Array* last = nullptr;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (add_number(values[i], arguments)) continue;
    const auto facts = facts_about(values[i]);
    if (facts.kind != ValueKind::torch && facts.kind != ValueKind::cupy &&
        facts.kind != ValueKind::buffer)
      return false;
    auto& array = arrays.add();
    if (!try_read_array(engine, values[i], facts, last, array) ||
        !add_plain_array(array, parameters[i].layout->element, arguments))
      return false;
    if (given.stream ? array.buffer == nullptr && array.stream != given.stream->handle()
                     : last != nullptr && array.stream != last->stream)
      return false;
    if (!parameters[i].layout->read_only) mark_written(array);
    last = &array;
  }
  auto& launch = given.launch;
  launch.stream = given.stream ? *given.stream : last != nullptr ? last->stream : nullptr;
  {
    const BriefUnlock unlock;
    kernel.kernel->launch(launch, arguments.all());
  }
  keep_until_done(kernel.engine, arrays.all(), launch.stream);
  return true;
}

}  // namespace cukiln::python
