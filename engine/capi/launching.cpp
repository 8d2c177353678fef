// The C API's arguments and launches.
#include <bit>

#include "capi/objects.hpp"

namespace cukiln::capi {
namespace {

/// What a cukiln_argument holds.
struct Packed {
  enum class Kind : std::uint64_t {
    integer = 1,
    unsigned_integer,
    real,
    buffer,
    pointer,
    bytes,
    texture,
    surface,
    tensor_map
  };
  Kind kind;
  std::uint64_t value;
  std::uint64_t extra;  // A pointer's element, the number of bytes, or a surface's level.
};

template <class T>
cukiln_argument pack(Packed::Kind kind, T value, std::uint64_t extra = 0) {
  return std::bit_cast<cukiln_argument>(Packed{kind, std::bit_cast<std::uint64_t>(value), extra});
}

Dim3 size_from(const std::int64_t (&size)[3]) {
  const auto [x, y, z] = size;
  if (x == 0 && y == 0 && z == 0) return {};
  return {x, y != 0 ? y : 1, z != 0 ? z : 1};
}

}  // namespace

Argument argument_from(const cukiln_argument& argument, std::size_t index) {
  const auto packed = std::bit_cast<Packed>(argument);
  const auto fail = [index](const char* what, const char* fix) {
    refuse_call("argument " + std::to_string(index) + what, fix);
  };
  auto* const address = std::bit_cast<void*>(packed.value);
  switch (packed.kind) {
    case Packed::Kind::integer: return std::bit_cast<std::int64_t>(packed.value);
    case Packed::Kind::unsigned_integer: return packed.value;
    case Packed::Kind::real: return std::bit_cast<double>(packed.value);
    case Packed::Kind::buffer:
      if (address == nullptr)
        fail(" is a NULL buffer", "for none, pass cukiln_argument_pointer(NULL, CUKILN_BYTE)");
      return static_cast<const cukiln_buffer*>(address)->argument;
    case Packed::Kind::pointer:
      return with_element(static_cast<cukiln_element>(packed.extra),
                          [address]<class T>(T) { return Argument(static_cast<T*>(address)); });
    case Packed::Kind::bytes:
      if (address == nullptr) fail(" has NULL for its bytes", "pass the value's address");
      return Argument::from_bytes({static_cast<const std::byte*>(address), packed.extra});
    case Packed::Kind::texture:
    case Packed::Kind::surface: {
      if (address == nullptr) fail(" is a NULL texture", "check that it was made");
      const auto& texture = static_cast<const cukiln_texture*>(address)->texture;
      if (packed.kind == Packed::Kind::texture) return texture;
      return texture.surface(static_cast<int>(packed.extra));
    }
    case Packed::Kind::tensor_map:
      if (address == nullptr) fail(" is a NULL tensor map", "check that it was made");
      return static_cast<const cukiln_tensor_map*>(address)->map;
  }
  refuse_call("argument " + std::to_string(index) + " was never made",
              "make each with a function such as cukiln_argument_int, and check the count");
}

std::vector<Argument> arguments_from(const cukiln_argument* arguments, std::size_t count) {
  std::vector<Argument> list;
  list.reserve(std::min<std::size_t>(count, 64));
  for (std::size_t i = 0; i < count; ++i)
    list.push_back(argument_from(required(arguments, "arguments")[i], i));
  return list;
}

Launch launch_from(const cukiln_launch* pointer) {
  const auto given = read_sized(required(pointer, "launch"), "cukiln_launch",
                                offsetof(cukiln_launch, cluster) + sizeof(pointer->cluster));
  Launch launch{.threads = size_from(given.threads),
                .grid = size_from(given.grid),
                .block = size_from(given.block),
                .shared_bytes = given.shared_bytes,
                .stream = static_cast<CUstream_st*>(given.stream),
                .cooperative = given.cooperative != 0,
                .cluster = size_from(given.cluster),
                .dependent = given.dependent != 0};
  if (given.has_priority != 0) launch.priority = given.priority;
  if (given.has_carveout != 0) launch.carveout_bytes = given.carveout_bytes;
  if (given.l2_window != nullptr) {
    launch.l2_window =
        l2_window(given.l2_window->bytes, given.l2_hit_ratio != 0 ? given.l2_hit_ratio : 1,
                  given.l2_streaming != 0);
  }
  if (!launch.threads.given && !launch.grid.given) launch.threads = 0;
  return launch;
}

}  // namespace cukiln::capi

namespace capi = cukiln::capi;

cukiln_argument cukiln_argument_int(int64_t value) {
  return capi::pack(capi::Packed::Kind::integer, value);
}

cukiln_argument cukiln_argument_uint(uint64_t value) {
  return capi::pack(capi::Packed::Kind::unsigned_integer, value);
}

cukiln_argument cukiln_argument_double(double value) {
  return capi::pack(capi::Packed::Kind::real, value);
}

cukiln_argument cukiln_argument_buffer(const cukiln_buffer* buffer) {
  return capi::pack(capi::Packed::Kind::buffer, buffer);
}

cukiln_argument cukiln_argument_texture(const cukiln_texture* texture) {
  return capi::pack(capi::Packed::Kind::texture, texture);
}

cukiln_argument cukiln_argument_surface(const cukiln_texture* texture, int level) {
  return capi::pack(capi::Packed::Kind::surface, texture, level);
}

cukiln_argument cukiln_argument_tensor_map(const cukiln_tensor_map* map) {
  return capi::pack(capi::Packed::Kind::tensor_map, map);
}

cukiln_argument cukiln_argument_pointer(const void* pointer, cukiln_element element) {
  return capi::pack(capi::Packed::Kind::pointer, pointer, element);
}

cukiln_argument cukiln_argument_bytes(const void* bytes, size_t size) {
  return capi::pack(capi::Packed::Kind::bytes, bytes, size);
}

cukiln_error* cukiln_kernel_launch(const cukiln_kernel* kernel, const cukiln_launch* launch,
                                   const cukiln_argument* arguments, size_t count) {
  return capi::guarded([&] {
    const auto list = capi::arguments_from(arguments, count);
    capi::required(kernel, "kernel")->kernel.launch(capi::launch_from(launch), list);
  });
}
