#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "cukiln/buffer.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/texture.hpp"

namespace cukiln {

namespace detail {

/// An argument with its type erased.
struct ArgumentData {
  enum class Role { number, handle, pointer, buffer, texture, structure, bytes };
  Role role = Role::number;        ///< A handle is a number whose type is also that of CUdeviceptr.
  const HostType* type = nullptr;  ///< For a pointer or a buffer, the element's.
  std::uint64_t bits = 0;          ///< Widened integer, double, address, or the size of `data`.
  const void* data = nullptr;      ///< For a structure or bytes.
  DeviceTag owner{};
};

}  // namespace detail

/// One argument of a list that is built at run time. It holds a copy of a number or a struct, and
/// keeps a `Buffer` or a `Texture` alive.
class CUKILN_API Argument {
 public:
  template <class T>
  Argument(const T& value) : data_(describe(value)) {
    if (data_.data != nullptr) own_data();
  }
  template <class T>
  Argument(const Buffer<T>& buffer) : data_(describe(buffer)), kept_(buffer.allocation_) {}
  Argument(const Texture& texture) : data_(describe(texture)), kept_(texture.state_) {}

  /// Passes for any parameter of the same size.
  static Argument from_bytes(std::span<const std::byte> bytes);

 private:
  friend class Kernel;
  using Data = detail::ArgumentData;

  Argument() = default;
  void own_data();

  template <class T>
  static Data describe(const View<T>& view) {
    return {.role = Data::Role::buffer,
            .type = &detail::host_type<T>,
            .bits = reinterpret_cast<std::uintptr_t>(view.data()),
            .owner = view.memory_.owner};
  }
  template <class T>
  static Data describe(const Buffer<T>& buffer) {
    return describe(static_cast<const View<T>&>(buffer));
  }
  static Data describe(const Texture& texture) {
    return {.role = Data::Role::texture, .bits = texture.handle(), .owner = texture.owner_};
  }
  static Data describe(const Argument& argument) { return argument.data_; }
  static Data describe(std::nullptr_t) { return describe(static_cast<void*>(nullptr)); }

  template <class T>
  static Data describe(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                  "a kernel argument is a number, a device pointer, a trivially copyable struct, "
                  "a Buffer, a View or a Texture; copy host data over with Engine::upload");
    if constexpr (std::is_pointer_v<T>) {
      return {.role = Data::Role::pointer,
              .type = &detail::host_type<std::remove_pointer_t<T>>,
              .bits = reinterpret_cast<std::uintptr_t>(value)};
    } else if constexpr (std::is_floating_point_v<T>) {
      return {.type = &detail::host_type<T>,
              .bits = std::bit_cast<std::uint64_t>(static_cast<double>(value))};
    } else if constexpr (sizeof(T) <= 8 && (std::is_integral_v<T> ||
                                            std::is_enum_v<T>)&&!std::is_same_v<T, std::byte>) {
      using Wide = std::conditional_t<std::is_same_v<T, char>, int, T>;  // Gives char its sign.
      return {
          .role = std::is_same_v<T, unsigned long long> ? Data::Role::handle : Data::Role::number,
          .type = &detail::host_type<Wide>,
          .bits = static_cast<std::uint64_t>(static_cast<Wide>(value))};
    } else {
      return {.role = std::is_class_v<T> || std::is_union_v<T> ? Data::Role::structure
                                                               : Data::Role::bytes,
              .type = &detail::host_type<T>,
              .bits = sizeof(T),
              .data = std::addressof(value)};
    }
  }

  Data data_;
  std::shared_ptr<const void> kept_;
};

}  // namespace cukiln
