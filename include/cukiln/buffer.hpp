#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "cukiln/device.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/stream.hpp"

namespace cukiln::detail {

class Uses;
struct MemoryAccess;

enum class MemoryKind { pooled, device, host, managed };

/// The untyped half of a view. A null `stream` argument means "and wait for it".
struct CUKILN_API Memory {
  std::shared_ptr<Device> device{};
  DeviceTag owner{};
  void* address = nullptr;
  std::size_t bytes = 0;
  std::shared_ptr<Uses> uses{};  ///< Of an engine's own memory on a GPU.

  /// The address for the host to keep.
  CUKILN_DETAIL_API void* exposed_address() const;
  CUKILN_DETAIL_API Memory slice(std::size_t first, std::size_t count,
                                 std::size_t element_size) const;
  CUKILN_DETAIL_API void require_elements(std::size_t size, std::size_t alignment) const;
  CUKILN_DETAIL_API void read(void* host, std::size_t count, std::size_t element_size,
                              const StreamRef* stream) const;
  CUKILN_DETAIL_API void write(const void* host, std::size_t count, std::size_t element_size,
                               const StreamRef* stream) const;
  CUKILN_DETAIL_API void copy_from(const Memory& source, std::size_t element_size,
                                   const StreamRef* stream) const;
  CUKILN_DETAIL_API void zero(const StreamRef* stream) const;
  CUKILN_DETAIL_API void prefetch(bool to_host, const StreamRef& stream) const;
  CUKILN_DETAIL_API void end_uses_in(const StreamRef& stream) const;
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// Elements in device memory that something else owns. A kernel takes one as a `T*`.
///
/// Both sides of a copy must have the same length. A plain copy runs after all the work in the
/// default stream and the engine's streams, and returns when it is complete. An `_async` copy takes
/// its turn in `stream`, and its host memory must stay as it is until then.
template <class T>
class View {
  static_assert(detail::DeviceData<T>, "device memory holds trivially copyable types");
  using Value = std::remove_const_t<T>;
  static constexpr bool writable = !std::is_const_v<T>;

 public:
  View() = default;
  explicit View(detail::Memory memory) : memory_(std::move(memory)) {}
  template <class U>
  requires(!writable && std::is_same_v<U, Value>) View(const View<U>& other)
      : memory_(other.memory_) {}

  /// The device pointer. Ask again for that of a live module's variable after a reload. A buffer
  /// that has given it out is freed later: see `Buffer::free_async`.
  T* data() const { return static_cast<T*>(memory_.exposed_address()); }
  std::size_t size() const noexcept { return memory_.bytes / sizeof(T); }
  bool empty() const noexcept { return memory_.bytes == 0; }

  View subview(std::size_t first, std::size_t count) const {
    return View(memory_.slice(first, count, sizeof(T)));
  }

  /// The same bytes as another type. A `View<std::byte>` passes for any pointer.
  template <class U>
  requires(writable || std::is_const_v<U>) View<U> as()
  const {
    memory_.require_elements(sizeof(U), alignof(U));
    return View<U>(memory_);
  }

  std::vector<Value> download() const {
    if constexpr (std::is_same_v<Value, bool>) {  // std::vector<bool> has no array to copy into.
      const auto bytes = View<unsigned char>(memory_).download();
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      std::vector<Value> host(size());
      // A span of a range has a symbol that would keep GCC's plug-ins from being unloaded.
      download({host.data(), host.size()});
      return host;
    }
  }
  void download(std::span<Value> host) const {
    memory_.read(host.data(), host.size(), sizeof(T), nullptr);
  }
  void download_async(std::span<Value> host, StreamRef stream = {}) const {
    memory_.read(host.data(), host.size(), sizeof(T), &stream);
  }

  void upload(std::span<const Value> host) const requires writable {
    memory_.write(host.data(), host.size(), sizeof(T), nullptr);
  }
  void upload_async(std::span<const Value> host, StreamRef stream = {}) const requires writable {
    memory_.write(host.data(), host.size(), sizeof(T), &stream);
  }

  /// The source may be on another device.
  void copy_from(const View<const Value>& source) const requires writable {
    memory_.copy_from(source.memory_, sizeof(T), nullptr);
  }
  void copy_from_async(const View<const Value>& source,
                       StreamRef stream = {}) const requires writable {
    memory_.copy_from(source.memory_, sizeof(T), &stream);
  }

  void zero() const requires writable { memory_.zero(nullptr); }
  void zero_async(StreamRef stream = {}) const requires writable { memory_.zero(&stream); }

  /// These move managed memory ahead of its use.
  void prefetch_async(StreamRef stream = {}) const { memory_.prefetch(false, stream); }
  void prefetch_to_host_async(StreamRef stream = {}) const { memory_.prefetch(true, stream); }

 private:
  template <class>
  friend class View;
  template <class>
  friend class Buffer;
  friend class Argument;
  friend class Engine;
  friend class Texture;
  friend struct detail::MemoryAccess;
  detail::Memory memory_;
};

/// A view that owns its memory. Dropping it does not wait: the memory is freed after the work that
/// may use it.
template <class T>
class Buffer : public View<T> {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    this->memory_ = std::exchange(other.memory_, {});
    allocation_ = std::exchange(other.allocation_, {});
    return *this;
  }
  ~Buffer() = default;

  /// Drops the buffer. The caller vouches that all work on it, through raw pointers too, ends
  /// before the work that is queued in `stream` from now on. So its memory can be used again
  /// sooner.
  void free_async(StreamRef stream = {}) {
    this->memory_.end_uses_in(stream);
    *this = {};
  }

 private:
  friend class Argument;
  friend class Engine;
  std::shared_ptr<void> allocation_;
};

/// Page-locked host memory: copies to and from it overlap with kernels and with the host.
template <class T>
class HostBuffer {
  static_assert(detail::DeviceData<T>, "device memory holds trivially copyable types");

 public:
  HostBuffer() = default;
  HostBuffer(HostBuffer&& other) noexcept { *this = std::move(other); }
  HostBuffer& operator=(HostBuffer&& other) noexcept {
    allocation_ = std::exchange(other.allocation_, {});
    memory_ = std::exchange(other.memory_, {});
    return *this;
  }
  ~HostBuffer() = default;

  T* data() const noexcept { return static_cast<T*>(memory_.address); }
  std::size_t size() const noexcept { return memory_.bytes / sizeof(T); }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + size(); }
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

 private:
  friend class Engine;
  friend struct detail::MemoryAccess;
  detail::Memory memory_;
  std::shared_ptr<void> allocation_;
};

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

struct MemoryAccess {
  template <class T>
  static const Memory& of(const View<T>& view) {
    return view.memory_;
  }
  template <class T>
  static const Memory& of(const HostBuffer<T>& buffer) {
    return buffer.memory_;
  }
  /// For comparing, and for its alignment. Unlike `data`, this does not make a buffer stay longer.
  template <class T>
  static std::uintptr_t address_of(const View<T>& view) {
    const auto& memory = view.memory_;
    return reinterpret_cast<std::uintptr_t>(memory.owner.moves ? view.data() : memory.address);
  }
};

}  // namespace cukiln::detail
