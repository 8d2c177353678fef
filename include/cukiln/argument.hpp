#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "cukiln/buffer.hpp"
#include "cukiln/data_type.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/tensor_map.hpp"
#include "cukiln/texture.hpp"

namespace cukiln::detail {

struct ArgumentAccess;

/// An argument's type in one word. If it is the key of its parameter, a launch need not look
/// further. The three low bits tell a value from an address, and whether that is of const.
using Key = std::uint64_t;
inline constexpr Key key_const_bit = 1;
inline constexpr Key key_value_bit = 2;
inline constexpr Key key_address_bit = 4;
/// Set in the digest of a layout, which leaves the low bits clear.
inline constexpr Key key_digest_bit = Key{1} << 63;
inline constexpr Key key_of_tensor_map = key_digest_bit | key_address_bit | key_value_bit;

constexpr bool has_members_or_target(Type type) {
  return type.kind == TypeKind::structure || type.kind == TypeKind::pointer;
}

/// For a number, or for what an address points to.
constexpr Key key_of(Type type, bool is_address = false, bool is_const = false) {
  return Key{type.size} << 8 | static_cast<Key>(type.kind) << 3 |
         (is_address ? key_address_bit : key_value_bit) | (is_const ? key_const_bit : 0);
}

template <class T>
Key digest_key(Key low_bits) {
  return __atomic_load_n(&host_digest<std::remove_cv_t<T>>, __ATOMIC_RELAXED) | low_bits;
}

template <class T>
Key address_key() {
  constexpr auto type = type_of<std::remove_cv_t<T>>();
  if constexpr (has_members_or_target(type)) {
    return digest_key<T>(key_address_bit | (std::is_const_v<T> ? key_const_bit : 0));
  } else {
    return key_of(type, true, std::is_const_v<T>);
  }
}

/// An argument with its type erased.
struct ArgumentData {
  enum class Role {
    number,
    handle,
    pointer,
    buffer,
    texture,
    surface,
    tensor_map,
    structure,
    bytes
  };
  Role role = Role::number;  ///< A handle is a number whose type is also that of CUdeviceptr.
  Key key = 0;
  const HostType* type = nullptr;  ///< For a pointer, a buffer or a map, the element's.
  std::uint64_t bits = 0;      ///< A widened integer, a float, an address, or the size of `data`.
  const void* data = nullptr;  ///< For a structure, a map or bytes.
  DeviceTag owner{};
  Uses* uses = nullptr;

  /// The host is little-endian, so a narrow value is at the start of `bits`.
  void* value() { return data != nullptr ? const_cast<void*>(data) : &bits; }
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// One argument of a list that is built at run time. It holds a copy of a number or a struct, and
/// keeps a `Buffer`, a `Texture`, a `Surface` or a `TensorMap` alive.
class CUKILN_API Argument {
 public:
  template <class T>
  Argument(const T& value) : data_(describe(value)) {
    if (data_.data != nullptr) own_data();
  }
  template <class T>
  Argument(const Buffer<T>& buffer)
      : data_(describe(buffer)), memory_(buffer.memory_), kept_(buffer.allocation_) {}
  template <class T>
  Argument(const View<T>& view) : data_(describe(view)), memory_(view.memory_) {}
  Argument(const Texture& texture) : data_(describe(texture)), kept_(texture.state_) {}
  Argument(const Surface& surface) : data_(describe(surface)), kept_(surface.state_) {}
  Argument(const TensorMap& map) : data_(describe(map)), kept_(map.state_) {
    if (map.state_) memory_ = map.state_->memory;
  }

  /// Passes for any parameter of the same size.
  static Argument from_bytes(std::span<const std::byte> bytes);
  /// A value of `type`, which is checked and converted as one of a C++ type is.
  static Argument from_bytes(std::span<const std::byte> bytes, DataType type);
  /// Memory that holds `element`s. As a view does, it keeps no buffer alive.
  Argument(const View<std::byte>& memory, DataType element, bool read_only = false)
      : Argument(memory.memory_, element, read_only) {}
  /// A raw device pointer to `element`s.
  Argument(const void* address, DataType element, bool read_only = false);

  /// Writes the value as a parameter of `type` would get it, for a member of a struct or for a
  /// variable. Throws what a launch would, and calls the value `name` in that. A buffer's address
  /// is given out, as by `data()`.
  void store(DataType type, std::span<std::byte> place, std::string_view name) const;

 private:
  friend class Kernel;
  friend struct detail::ArgumentAccess;
  using Data = detail::ArgumentData;

  Argument() = default;
  Argument(const detail::Memory& memory, DataType element, bool read_only);
  void own_data();

  template <class T>
  static Data describe(const View<T>& view) {
    return {.role = Data::Role::buffer,
            .key = view.memory_.owner.identity != nullptr ? detail::address_key<T>() : 0,
            .type = &detail::host_type<T>,
            .bits = reinterpret_cast<std::uintptr_t>(view.memory_.address),
            .owner = view.memory_.owner,
            .uses = view.memory_.uses.get()};
  }
  template <class T>
  static Data describe(const Buffer<T>& buffer) {
    return describe(static_cast<const View<T>&>(buffer));
  }
  static Data describe(const Texture& texture) {
    return {.role = Data::Role::texture,
            .bits = texture.handle(),
            .owner = texture.owner_,
            .uses = texture.uses_};
  }
  static Data describe(const Surface& surface) {
    return {.role = Data::Role::surface,
            .bits = surface.handle(),
            .owner = surface.owner_,
            .uses = surface.uses_};
  }
  static Data describe(const TensorMap& map) {
    if (!map.state_) return {.role = Data::Role::tensor_map};
    const auto& [bytes, memory, element, kept] = *map.state_;
    return {.role = Data::Role::tensor_map,
            .key = detail::key_of_tensor_map | (element->is_const ? detail::key_const_bit : 0),
            .type = element,
            .bits = bytes.size(),
            .data = bytes.data(),
            .owner = memory.owner,
            .uses = memory.uses.get()};
  }
  static Data describe(const Argument& argument) { return argument.data_; }
  static Data describe(std::nullptr_t) { return describe(static_cast<void*>(nullptr)); }

  template <class T>
  static Data describe(const T& value) {
    static_assert(detail::DeviceData<T> && !std::is_array_v<T>,
                  "a kernel argument is a number, a device pointer, a trivially copyable struct, "
                  "a Buffer, a View or a Texture; copy host data over with Engine::upload");
    if constexpr (std::is_pointer_v<T>) {
      return {.role = Data::Role::pointer,
              .key = detail::address_key<std::remove_pointer_t<T>>(),
              .type = &detail::host_type<std::remove_pointer_t<T>>,
              .bits = reinterpret_cast<std::uintptr_t>(value)};
    } else if constexpr (std::is_same_v<T, float>) {
      return {.key = detail::key_of(detail::type_of<T>()),
              .type = &detail::host_type<T>,
              .bits = std::bit_cast<std::uint32_t>(value)};
    } else if constexpr (std::is_floating_point_v<T> && sizeof(T) > 2) {
      return {.key = detail::key_of(detail::type_of<double>()),
              .type = &detail::host_type<double>,
              .bits = std::bit_cast<std::uint64_t>(static_cast<double>(value))};
    } else if constexpr (sizeof(T) <= 8 && (std::is_integral_v<T> ||
                                            std::is_enum_v<T>)&&!std::is_same_v<T, std::byte>) {
      using Wide = std::conditional_t<std::is_same_v<T, char>, int, T>;  // Gives char its sign.
      return {
          .role = std::is_same_v<T, unsigned long long> ? Data::Role::handle : Data::Role::number,
          .key = detail::key_of(detail::type_of<Wide>()),
          .type = &detail::host_type<Wide>,
          .bits = static_cast<std::uint64_t>(static_cast<Wide>(value))};
    } else {
      return {.role = std::is_same_v<T, std::byte> ? Data::Role::bytes : Data::Role::structure,
              .key = detail::digest_key<T>(detail::key_value_bit),
              .type = &detail::host_type<T>,
              .bits = sizeof(T),
              .data = std::addressof(value)};
    }
  }

  Data data_;
  detail::Memory memory_;
  std::shared_ptr<const void> kept_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
