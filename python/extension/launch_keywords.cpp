// A launch's keywords. Every launch reads them, so this allocates nothing.
#include "arrays.hpp"
#include "options.hpp"

namespace cukiln::python {
namespace {

[[noreturn]] void fail_keyword(std::string_view name, nb::handle value, const char* fix) {
  refuse("invalid-launch",
         std::string(name) + " cannot be " + std::string(nb::repr(value).c_str()).substr(0, 200),
         fix);
}

template <class Integer>
Integer number_from(std::string_view name, nb::handle value) {
  Integer number = 0;
  if ((!PyLong_CheckExact(value.ptr()) && !PyIndex_Check(value.ptr())) ||
      !nb::try_cast(value, number))
    fail_keyword(name, value, "give an integer in range");
  return number;
}

bool flag_from(std::string_view name, nb::handle value) {
  if (!PyBool_Check(value.ptr())) fail_keyword(name, value, "give True or False");
  return value.ptr() == Py_True;
}

Dim3 size_from(std::string_view name, nb::handle value) {
  if (PyLong_CheckExact(value.ptr()) || (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr())))
    return number_from<std::int64_t>(name, value);
  const auto count = nb::len(value);
  if (count < 1 || count > 3) fail_keyword(name, value, "give one to three sizes");
  const auto along = [&](std::size_t i) {
    return i < count ? number_from<std::int64_t>(name, value[i]) : 1;
  };
  return {along(0), along(1), along(2)};
}

L2Window window_from(const Engine& engine, nb::handle value) {
  float hit_ratio = 1;
  bool streaming = false;
  nb::object memory = nb::borrow(value);
  if (nb::isinstance<nb::dict>(value)) {
    Keywords keywords(value, "l2_window");
    memory = nb::borrow(keywords.take("array"));
    keywords.read("hit_ratio", hit_ratio).read("streaming", streaming).finish();
  }
  const auto array = read_array(engine, memory ? memory : nb::none(), "l2_window");
  if (array.on_host)
    refuse("invalid-launch", "l2_window is on the host", "give an array that is on the device");
  return unlocked([&] {
    return l2_window(array.buffer != nullptr
                         ? array.buffer->memory->bytes
                         : engine.view(static_cast<std::byte*>(array.address), array.bytes()),
                     hit_ratio, streaming);
  });
}

void read_keyword(const Engine& engine, std::string_view name, nb::handle value,
                  LaunchKeywords& result) {
  auto& launch = result.launch;
  const auto is = [&](std::string_view known) { return name == known; };
  const auto set = [&](auto& field, const auto& from) {
    if (!value.is_none()) field = from(name, value);
  };
  if (is("threads")) return set(launch.threads, size_from);
  if (is("grid")) return set(launch.grid, size_from);
  if (is("block")) return set(launch.block, size_from);
  if (is("stream")) return void(result.stream = stream_from(value));
  if (is("shared_bytes")) return set(launch.shared_bytes, number_from<std::size_t>);
  if (is("cluster")) return set(launch.cluster, size_from);
  if (is("cooperative")) return set(launch.cooperative, flag_from);
  if (is("dependent")) return set(launch.dependent, flag_from);
  if (is("priority")) return set(launch.priority, number_from<int>);
  if (is("carveout_bytes")) return set(launch.carveout_bytes, number_from<std::size_t>);
  if (is("l2_window"))
    return set(launch.l2_window,
               [&](auto, nb::handle given) { return window_from(engine, given); });
  const auto text = "'" + std::string(name) +
                    "' is no option of a launch, which has: threads, grid, block, shared_bytes, "
                    "stream, cooperative, cluster, dependent, priority, carveout_bytes, l2_window";
  throw nb::type_error(text.c_str());
}

}  // namespace

std::optional<StreamRef> stream_from(nb::handle stream) {
  if (stream.is_none()) return std::nullopt;
  if (nb::isinstance<StreamObject>(stream)) return *nb::inst_ptr<StreamObject>(stream)->stream;
  static constinit Helper handle_of("_arrays", "stream_handle");
  const auto handle = naming("stream", [&] { return nb::cast<std::uintptr_t>(handle_of(stream)); });
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<CUstream_st*>(handle);
}

LaunchKeywords launch_from(const Engine& engine, nb::handle keywords) {
  LaunchKeywords result;
  if (!PyDict_Check(keywords.ptr()))
    throw nb::type_error("a launch is given as a dict of keywords");
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t place = 0; PyDict_Next(keywords.ptr(), &place, &key, &value) != 0;)
    read_keyword(engine, nb::cast<std::string_view>(nb::handle(key)), value, result);
  return result;
}

LaunchKeywords launch_from(const Engine& engine, PyObject* names, PyObject* const* values) {
  LaunchKeywords result;
  const auto count = names != nullptr ? PyTuple_Size(names) : 0;
  for (Py_ssize_t i = 0; i < count; ++i)
    read_keyword(engine, nb::cast<std::string_view>(nb::handle(PyTuple_GetItem(names, i))),
                 values[i], result);
  return result;
}

}  // namespace cukiln::python
