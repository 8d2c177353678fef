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
  std::size_t depth = 0;                ///< Of a 3D texture.
  std::size_t layers = 0;  ///< Of a layered 1D or 2D texture. The texels come layer by layer.
  /// Of a mipmap. The texels come level by level, and each level halves the sizes, rounding down.
  int levels = 1;
  Filter level_filter = Filter::point;  ///< Between the levels.
  bool writable = false;                ///< It has surfaces.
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

/// One level of a writable texture, which it keeps alive. A kernel takes one as a
/// `cudaSurfaceObject_t`.
class Surface {
 public:
  Surface() = default;

  /// The `CUsurfObject`; 0 if this is empty.
  unsigned long long handle() const noexcept { return state_ ? handle_ : 0; }

 private:
  friend class Argument;
  friend class Texture;
  std::shared_ptr<detail::TextureState> state_;
  detail::DeviceTag owner_;
  detail::Uses* uses_ = nullptr;
  unsigned long long handle_ = 0;
};

/// A texture object. A kernel takes one as a `cudaTextureObject_t`. Dropping it does not wait. Its
/// copies are ordered like those of a `View`.
class CUKILN_API Texture {
 public:
  Texture() = default;
  Texture(Texture&&) noexcept = default;
  Texture& operator=(Texture&&) noexcept = default;
  ~Texture() = default;

  /// Replaces the texels from a contiguous range on the host.
  template <class Range>
  void upload(const Range& host) const {
    copy(texels(host), Way::in, nullptr);
  }
  template <class T>
  void copy_from(const View<T>& source) const {
    copy(texels(source), Way::in, nullptr);
  }
  template <class T>
  void copy_from_async(const View<T>& source, StreamRef stream = {}) const {
    copy(texels(source), Way::in, &stream);
  }

  /// Reads the texels into a contiguous range on the host.
  template <class Range>
  void download(Range& host) const {
    static_assert(!std::is_const_v<std::remove_reference_t<decltype(*std::data(host))>>);
    copy(texels(host), Way::out, nullptr);
  }
  template <class T>
  requires(!std::is_const_v<T>) void copy_to(const View<T>& target) const {
    copy(texels(target), Way::out, nullptr);
  }
  template <class T>
  requires(!std::is_const_v<T>) void copy_to_async(const View<T>& target,
                                                   StreamRef stream = {}) const {
    copy(texels(target), Way::out, &stream);
  }

  /// Throws unless it was made `writable`.
  Surface surface(int level = 0) const;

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
  enum class Way { in, out };
  void copy(const detail::Texels& texels, Way way, const StreamRef* stream) const;

  std::shared_ptr<detail::TextureState> state_;
  detail::DeviceTag owner_;
  detail::Uses* uses_ = nullptr;
};

}  // namespace cukiln::inline CUKILN_RELEASE
