#pragma once

#include <cukiln/diagnostic.hpp>
#include <string>
#include <vector>

#include "interpreter.hpp"

/// The engine's errors and warnings as Python's.
namespace cukiln::python {

[[noreturn]] void refuse(const char* code, std::string message, std::string fix);

/// `origin` tells where in a Python file the source was written, if the caller knows the source.
nb::list to_diagnostics(const std::vector<Diagnostic>& diagnostics, nb::handle origin = nb::none());
void warn(const std::vector<Diagnostic>& warnings, nb::handle origin = nb::none());

/// Sets Python's exception to the one that is being handled.
void raise_current(nb::handle origin = nb::none()) noexcept;

/// Runs `work` without the GIL. Its errors are about the source from `origin`.
template <class Work>
auto compiling(nb::handle origin, const Work& work) {
  try {
    return unlocked(work);
  } catch (const Error&) {
    raise_current(origin);
    throw nb::python_error();
  }
}

}  // namespace cukiln::python
