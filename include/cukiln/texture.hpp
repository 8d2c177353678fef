#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "cukiln/buffer.hpp"
#include "cukiln/host_type.hpp"

namespace cukiln::inline CUKILN_RELEASE {

enum class Filter { point, linear };

/// What a coordinate outside the texture reads. `wrap` and `mirror` need normalized coordinates.
enum class AddressMode { clamp, border, wrap, mirror };

struct TextureOptions {
  std::size_t width = 0;   ///< In texels. Default: all the data, as one row.
  std::size_t height = 0;  ///< 0 for a 1D texture.
  int channels = 1;        ///< 1, 2 or 4 elements a texel.
  Filter filter = Filter::point;
  AddressMode address = AddressMode::clamp;
  std::array<float, 4> border{};
  bool normalized_coordinates = false;  ///< Coordinates run from 0 to 1.
  bool normalized_values = false;       ///< 8- and 16-bit integers read as floats, at most 1.
};

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {
struct TextureState;

/// Elements on the host or, if `device` is set, on a device.
struct Texels {
  const HostType* element = nullptr;
  const void* address = nullptr;
  std::size_t count = 0;
  const Memory* device = nullptr;
};
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// A texture object. A kernel takes one as a `cudaTextureObject_t`. Destroying it waits for the
/// device. Its copies are ordered like those of a `View`.
class CUKILN_API Texture {
 public:
  Texture() = default;
  Texture(Texture&&) noexcept = default;
  Texture& operator=(Texture&&) noexcept = default;
  ~Texture() = default;

  /// Replaces the texels from a contiguous range on the host.
  template <class Range>
  void upload(const Range& host) const {
    write(texels(host), nullptr);
  }
  template <class T>
  void copy_from(const View<T>& source) const {
    write(texels(source), nullptr);
  }
  template <class T>
  void copy_from_async(const View<T>& source, StreamRef stream = {}) const {
    write(texels(source), &stream);
  }

  /// The `CUtexObject`; 0 if this is empty.
  unsigned long long handle() const noexcept;

 private:
  friend class Argument;
  friend class Engine;

  template <class Range>
  static detail::Texels texels(const Range& range) {
    using Element = std::remove_cvref_t<decltype(*std::data(range))>;
    if constexpr (requires { range.memory_; }) {
      return {&detail::host_type<Element>, range.memory_.address, range.size(), &range.memory_};
    } else {
      return {&detail::host_type<Element>, std::data(range), std::size(range)};
    }
  }
  void write(const detail::Texels& texels, const StreamRef* stream) const;

  std::shared_ptr<detail::TextureState> state_;
  detail::DeviceTag owner_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
