#pragma once

#include <cukiln/data_type.hpp>
#include <optional>
#include <string_view>

#include "dlpack.hpp"
#include "interpreter.hpp"

namespace cukiln::python {

/// By NumPy's name, such as "float32".
DataType number_type(std::string_view name);
/// Nothing for a type that CUDA lacks.
std::optional<DataType> type_from(dlpack::Type type);
std::optional<dlpack::Type> dlpack_type_of(DataType type);
/// NumPy's name for one of those, and otherwise None.
nb::object dtype_of(DataType type);
/// From a dtype of any framework, a ctypes type or a name. None stands for bytes.
DataType type_from(nb::handle dtype);
/// The same for an instance of `numpy.dtype`, and sooner.
DataType type_from_numpy(nb::handle dtype);

DataType array_of(DataType element, std::size_t count);
/// A struct of so many elements. With the GIL.
DataType vector_of(DataType element, std::size_t lanes);

}  // namespace cukiln::python
