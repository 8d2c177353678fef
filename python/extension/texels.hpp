#pragma once

#include "errors.hpp"
#include "types.hpp"

namespace cukiln::python {

/// The engine knows a half by this name.
struct float16 {
  std::uint16_t bits;
};

/// Returns `use(T{})`, for the C++ type of a texture's elements.
template <class Use>
auto with_texel_type(DataType type, const Use& use) {
  if (type == number_type("float32")) return use(float{});
  if (type == number_type("float16")) return use(float16{});
  if (type == number_type("uint8")) return use(std::uint8_t{});
  if (type == number_type("uint16")) return use(std::uint16_t{});
  if (type == number_type("uint32")) return use(std::uint32_t{});
  if (type == number_type("int8")) return use(std::int8_t{});
  if (type == number_type("int16")) return use(std::int16_t{});
  if (type == number_type("int32")) return use(std::int32_t{});
  refuse("invalid-argument", "a texture cannot hold '" + type.layout().name + "'",
         "use float32, float16, or integers of up to 32 bits");
}

}  // namespace cukiln::python
