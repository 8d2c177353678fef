#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "cukiln/buffer.hpp"

namespace cukiln::detail {

/// The untyped half of a pitched view. A null `stream` argument means "and wait for it".
struct CUKILN_API Rows {
  Memory memory{};
  std::size_t element_size = 1;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t pitch = 0;

  CUKILN_DETAIL_API void require_fit() const;
  CUKILN_DETAIL_API void read(void* host, std::size_t count, const StreamRef* stream) const;
  CUKILN_DETAIL_API void write(const void* host, std::size_t count, const StreamRef* stream) const;
  CUKILN_DETAIL_API void copy_from(const Rows& source, const StreamRef* stream) const;
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// Rows of `width` elements in device memory, `pitch` elements apart. A kernel takes `memory()` and
/// `pitch()`. Its copies are ordered like those of a `View`, and the host's rows have no gaps.
template <class T>
class PitchedView {
  using Value = std::remove_const_t<T>;
  static constexpr bool writable = !std::is_const_v<T>;

 public:
  PitchedView() = default;
  PitchedView(const View<T>& memory, std::size_t width, std::size_t height, std::size_t pitch)
      : rows_{detail::MemoryAccess::of(memory), sizeof(T), width, height, pitch} {
    rows_.require_fit();
  }
  template <class U>
  requires(!writable && std::is_same_v<U, Value>) PitchedView(const PitchedView<U>& other)
      : rows_(other.rows_) {}

  View<T> memory() const { return View<T>(rows_.memory); }
  std::size_t width() const noexcept { return rows_.width; }
  std::size_t height() const noexcept { return rows_.height; }
  std::size_t pitch() const noexcept { return rows_.pitch; }

  std::vector<Value> download() const {
    std::vector<Value> host(width() * height());
    download({host.data(), host.size()});
    return host;
  }
  void download(std::span<Value> host) const { rows_.read(host.data(), host.size(), nullptr); }
  void download_async(std::span<Value> host, StreamRef stream = {}) const {
    rows_.read(host.data(), host.size(), &stream);
  }

  void upload(std::span<const Value> host) const requires writable {
    rows_.write(host.data(), host.size(), nullptr);
  }
  void upload_async(std::span<const Value> host, StreamRef stream = {}) const requires writable {
    rows_.write(host.data(), host.size(), &stream);
  }

  void copy_from(const PitchedView<const Value>& source) const requires writable {
    rows_.copy_from(source.rows_, nullptr);
  }
  void copy_from_async(const PitchedView<const Value>& source,
                       StreamRef stream = {}) const requires writable {
    rows_.copy_from(source.rows_, &stream);
  }

 private:
  template <class>
  friend class PitchedView;
  template <class>
  friend class PitchedBuffer;
  friend class Engine;
  detail::Rows rows_;
};

/// A pitched view that owns its memory. Each row starts at a multiple of 512 bytes.
template <class T>
class PitchedBuffer : public PitchedView<T> {
 public:
  PitchedBuffer() = default;
  PitchedBuffer(PitchedBuffer&& other) noexcept { *this = std::move(other); }
  PitchedBuffer& operator=(PitchedBuffer&& other) noexcept {
    this->rows_ = std::exchange(other.rows_, {});
    buffer_ = std::move(other.buffer_);
    return *this;
  }
  ~PitchedBuffer() = default;

 private:
  friend class Engine;
  Buffer<T> buffer_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
