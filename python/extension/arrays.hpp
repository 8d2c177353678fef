#pragma once

#include <nanobind/stl/string.h>

#include "dlpack.hpp"
#include "objects.hpp"

/// Reading the arrays of any framework, without a copy.
namespace cukiln::python {

/// What the objects of a Python type are to a launch. `_arrays.py` has the same numbers.
enum class ValueKind {
  other,  ///< An array that `_arrays.adapt` may make readable.
  exchanged,
  torch,
  cuda_interface,
  numpy,
  integer,
  real,
  typed_value,
  members,
  cupy,
  buffer,
  untyped,
  texture,
  handle,
};

struct TypeFacts {
  ValueKind kind{};
  const dlpack::ExchangeApi* exchange = nullptr;  ///< PyTorch has one only in recent releases.
};
TypeFacts facts_about(nb::handle value);

/// Contiguous elements, in C's order.
struct Array {
  void* address = nullptr;
  std::size_t count = 1;
  std::size_t last_extent = 0;  ///< 0 with fewer than two dimensions.
  DataType type{};
  bool read_only = false;
  bool is_written = false;
  bool on_host = false;
  ValueKind kind{};
  bool is_recorded = false;  ///< PyTorch knows that `stream` uses it.
  /// A tensor's `c10::TensorImpl`, if that is known. Null for one that autograd does not follow.
  std::optional<void*> implementation{};
  /// Where its pending work is. If `names_stream`, that is also where its framework would work now.
  CUstream_st* stream = nullptr;
  bool names_stream = false;
  const BufferObject* buffer = nullptr;  ///< If it is one of ours. Then `address` is not set.
  nb::object object{};
  nb::object exported{};  ///< What keeps its memory, if `object` alone may not.

  std::size_t bytes() const { return count * type.size(); }
};

/// Completes a sentence that begins with the value's name.
struct Unusable {
  std::string problem;
  std::string fix;
  const char* code = "invalid-argument";
};

/// Throws Unusable unless `engine` can use it, if need be through a copy from the host.
Array read_array(const Engine& engine, nb::handle value, TypeFacts facts);

/// The same, but it returns false for what is unusable. `earlier` is null, or another array of the
/// same call, whose framework need not be asked for its stream again.
bool try_read_array(const Engine& engine, nb::handle value, TypeFacts facts, const Array* earlier,
                    Array& array);

/// Runs `read`, and turns what is unusable into an Error about `name()`.
template <class Read, class Name>
auto naming(const Name& name, const Read& read) {
  try {
    return read();
  } catch (const Unusable& unusable) {
    refuse(unusable.code, name() + " " + unusable.problem, unusable.fix);
  } catch (const nb::python_error& error) {
    if (!error.matches(helper("_diagnostics", "Unusable"))) throw;
    refuse("invalid-argument", name() + " " + nb::cast<std::string>(error.value().attr("problem")),
           nb::cast<std::string>(error.value().attr("fix")));
  }
}

template <class Read>
auto naming(const char* name, const Read& read) {
  return naming([name] { return std::string(name); }, read);
}

inline Array read_array(const Engine& engine, nb::handle value, const char* name) {
  return naming(name, [&] { return read_array(engine, value, facts_about(value)); });
}

}  // namespace cukiln::python
