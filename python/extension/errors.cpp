#include "errors.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "objects.hpp"

namespace cukiln::python {

void refuse(const char* code, std::string message, std::string fix) {
  throw Error(Diagnostic{.code = code, .message = std::move(message), .fix = std::move(fix)});
}

nb::list to_diagnostics(const std::vector<Diagnostic>& diagnostics, nb::handle origin) {
  nb::list all;
  for (const auto& one : diagnostics) {
    nb::list notes;
    for (const auto& note : one.notes) notes.append(to_str(note));
    all.append(helper("_diagnostics", "from_engine")(
        nb::make_tuple(one.severity == Severity::error ? "error" : "warning", one.code,
                       to_str(one.message), to_str(one.file), one.line, one.column,
                       nb::tuple(notes), to_str(one.fix), to_str(one.source_line)),
        origin));
  }
  return all;
}

void warn(const std::vector<Diagnostic>& warnings, nb::handle origin) {
  if (!warnings.empty()) helper("_diagnostics", "warn")(to_diagnostics(warnings, origin));
}

void raise_current(nb::handle origin) noexcept {
  const auto raise = [](nb::handle exception) {
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  };
  try {
    try {
      throw;
    } catch (const Error& error) {
      raise(helper("_diagnostics", "Error")(to_diagnostics(error.diagnostics(), origin),
                                            to_str(error.log())));
    }
  } catch (const PythonFailure& failure) {
    raise(failure.exception());
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {  // From a cast, or about a keyword.
    PyErr_SetString(PyExc_TypeError, error.what());
  }
}

void bind_errors(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      raise_current();
    } catch (const PythonFailure&) {
      raise_current();
    }
  });
  module.def("_to_text", [](bool is_error, std::string code, std::string message, std::string file,
                            int line, int column, std::vector<std::string> notes, std::string fix,
                            std::string source_line, bool color) {
    return to_str(to_text(
        {is_error ? Severity::error : Severity::warning, std::move(code), std::move(message),
         std::move(file), line, column, std::move(notes), std::move(fix), std::move(source_line)},
        {color}));
  });
}

}  // namespace cukiln::python
