#pragma once

#include <algorithm>
#include <cstring>

#include "capi/errors.hpp"
#include "cukiln/engine.hpp"

struct cukiln_engine {
  cukiln::Engine engine;
};

struct cukiln_image {
  explicit cukiln_image(const cukiln::Image& made) : image(made), warnings(image.warnings()) {}

  cukiln::Image image;
  cukiln::capi::DiagnosticList warnings;
};

struct cukiln_module {
  cukiln::Module module;
};

struct cukiln_kernel {
  cukiln::Kernel kernel;
};

struct cukiln_buffer {
  cukiln::View<std::byte> bytes;
  std::size_t element_size;
  cukiln_element element;
  cukiln::Argument argument;                        ///< It has the type, and keeps a Buffer alive.
  std::shared_ptr<const cukiln::Argument> whole{};  ///< Of a part.
  std::shared_ptr<const cukiln::HostBuffer<std::byte>> host{};
};

struct cukiln_texture {
  cukiln::Texture texture;
  cukiln_element element;
};

struct cukiln_tensor_map {
  cukiln::TensorMap map;
};

struct cukiln_reload {
  explicit cukiln_reload(cukiln::Reload made)
      : outcome(std::move(made)), diagnostics(outcome.diagnostics) {}

  cukiln::Reload outcome;
  cukiln::capi::DiagnosticList diagnostics;
};

namespace cukiln::capi {

// The library knows these by their names, as it does CUDA's own.
// clang-format off
struct float16 { std::uint16_t bits; };
struct bfloat16 { std::uint16_t bits; };
struct float8_e4m3 { std::uint8_t bits; };
struct float8_e5m2 { std::uint8_t bits; };
template <class Part> struct complex { Part real, imag; };
// clang-format on

/// The C++ forms of what C passes.
std::vector<std::string> strings_in(const char* const* list);
Source source_from(const cukiln_source* given);
Options options_from(const cukiln_options* pointer);
Launch launch_from(const cukiln_launch* pointer);
Argument argument_from(const cukiln_argument& argument, std::size_t index);
std::vector<Argument> arguments_from(const cukiln_argument* arguments, std::size_t count);

inline StreamRef stream_from(void* queue) {
  return static_cast<CUstream_st*>(queue);
}

/// Throws unless the two sides of a copy have the same type, or one has bytes.
void require_same_element(cukiln_element to, cukiln_element from);

/// A struct that begins with its size, from a caller who may know more of its fields than this
/// release does. `first_size` is that of the first release. Null gives zeros.
template <class Struct>
Struct read_sized(const Struct* given, const char* name, std::size_t first_size) {
  constexpr std::size_t largest = 4096;
  Struct known{};
  if (given == nullptr) return known;
  const auto size = given->struct_size;
  if (size < first_size || size > largest) {
    refuse_call(std::string(name) + ".struct_size is " + std::to_string(size),
                std::string("set it to sizeof(") + name + ")");
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  const auto shared = std::min(size, sizeof(Struct));
  if (std::any_of(bytes + shared, bytes + size, [](char byte) { return byte != 0; })) {
    refuse_call(std::string(name) + " has a field set that cukiln " + cukiln_version() + " lacks",
                "use the library that the header came with, or a later one");
  }
  std::memcpy(&known, bytes, shared);
  return known;
}

/// Returns `use(T{})`, for the type that `element` stands for.
template <class Use>
auto with_element(cukiln_element element, const Use& use) {
  switch (element) {
    case CUKILN_BYTE: return use(std::byte{});
    case CUKILN_BOOL: return use(bool{});
    case CUKILN_INT8: return use(std::int8_t{});
    case CUKILN_INT16: return use(std::int16_t{});
    case CUKILN_INT32: return use(std::int32_t{});
    case CUKILN_INT64: return use(std::int64_t{});
    case CUKILN_UINT8: return use(std::uint8_t{});
    case CUKILN_UINT16: return use(std::uint16_t{});
    case CUKILN_UINT32: return use(std::uint32_t{});
    case CUKILN_UINT64: return use(0ULL);  // As a CUdeviceptr, it passes for a pointer.
    case CUKILN_FLOAT32: return use(float{});
    case CUKILN_FLOAT64: return use(double{});
    case CUKILN_FLOAT16: return use(float16{});
    case CUKILN_BFLOAT16: return use(bfloat16{});
    case CUKILN_FLOAT8_E4M3: return use(float8_e4m3{});
    case CUKILN_FLOAT8_E5M2: return use(float8_e5m2{});
    case CUKILN_COMPLEX32: return use(complex<float16>{});
    case CUKILN_COMPLEX64: return use(complex<float>{});
    case CUKILN_COMPLEX128: return use(complex<double>{});
    default:
      refuse_call(std::to_string(element) + " is no type of element",
                  "pass one such as CUKILN_FLOAT32, or CUKILN_BYTE for any type");
  }
}

}  // namespace cukiln::capi
