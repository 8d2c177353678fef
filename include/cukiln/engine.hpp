#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cukiln/buffer.hpp"
#include "cukiln/cache.hpp"
#include "cukiln/device.hpp"
#include "cukiln/future.hpp"
#include "cukiln/graph.hpp"
#include "cukiln/image.hpp"
#include "cukiln/log.hpp"
#include "cukiln/module.hpp"
#include "cukiln/options.hpp"
#include "cukiln/pitched.hpp"
#include "cukiln/reload.hpp"
#include "cukiln/tensor_map.hpp"
#include "cukiln/texture.hpp"
#include "cukiln/workers.hpp"

struct CUctx_st;

namespace cukiln::detail {
class Reloader;
class CompileService;
struct EngineParts;
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

struct EngineOptions {
  /// A GPU's number; "emulator" (sm_90) or "emulator:sm_80"; or "auto", for a GPU if there is one
  /// and else the emulator. Default: CUKILN_DEVICE; else the calling thread's current CUDA context;
  /// else GPU 0. Of a list with commas, which is for `prepare_devices`, an Engine takes the first.
  std::string device{};
  /// The only place to look for the CUDA toolkit. Default: CUKILN_TOOLKIT, else a search.
  std::string toolkit_dir{};
  LogOptions log{};
  CacheOptions cache{};
  WorkerOptions workers{};
  ReloadOptions reload{};
  /// Stops an emulated launch that runs for longer. 0 for no limit.
  double launch_timeout_seconds = 0;
  /// Buffers come from a pool. Turn that off for `cudaIpcGetMemHandle`, or for other GPUs' kernels
  /// to reach them. Default: CUKILN_MEMORY_POOL (1 or 0), else on.
  std::optional<bool> memory_pool{};
  DeviceLimits limits{};
  /// Shuffles the order of an emulated launch's blocks, warps and lanes. Default: CUKILN_SEED, a
  /// number or "random"; else they run in order.
  std::uint64_t seed = 0;
};

/// A device and a compiler for it. Copies are the same engine. Safe to use from many threads, and
/// whatever it makes may outlive it.
class CUKILN_API Engine {
 public:
  /// Throws, with the reason, if the device is not usable. It never emulates unasked.
  explicit Engine(const EngineOptions& options = {});
  Engine(const Engine&) = default;
  Engine& operator=(const Engine&) = default;
  ~Engine() = default;

  const DeviceInfo& device() const noexcept;
  CUctx_st* context() const noexcept;

  /// These compile for this device, and are otherwise like those of a Compiler.
  Image compile(const Source& source, const Options& options = {}) const;
  Future<Image> compile_async(const Source& source, const Options& options = {}) const;
  std::vector<Image> compile_all(const std::vector<Job>& jobs) const;
  CacheCounts cache_counts() const;

  /// An image that has no variables to keep apart is loaded only once.
  Module load(const Image& image) const;
  /// `compile`, then `load`.
  Module module(const Source& source, const Options& options = {}) const;
  /// One kernel, in a module of its own: it shares variables with no other.
  Kernel kernel(const Source& source, std::string_view name, const Options& options = {}) const;

  /// Swaps in the edits that are ready, and returns how many modules have new code. It waits for
  /// the device only if there are any.
  std::size_t apply_reloads() const;
  /// Compiles now and after each save, whether reloading is on or not, and loads nothing. The
  /// callback runs as that of ReloadOptions does.
  [[nodiscard]] Watch watch(const Source& source, const Options& options,
                            std::function<void(const Reload&)> callback) const;

  /// Uninitialized device memory, for any stream.
  template <class T>
  Buffer<T> allocate(std::size_t count) const {
    return make_buffer<T>(count, buffer_kind_);
  }
  template <class T>
  Buffer<T> zeros(std::size_t count) const {
    auto buffer = allocate<T>(count);
    fill_new(buffer.memory_, nullptr);
    return buffer;
  }
  /// A device copy of a contiguous range: a vector, an array, a span.
  template <class Range>
  auto upload(const Range& host) const {
    auto buffer = allocate<std::remove_cvref_t<decltype(*std::data(host))>>(std::size(host));
    fill_new(buffer.memory_, std::data(host));
    return buffer;
  }
  /// Uninitialized memory that the host may use too, through `data()`.
  template <class T>
  Buffer<T> allocate_managed(std::size_t count) const {
    return make_buffer<T>(count, detail::MemoryKind::managed);
  }
  /// Uninitialized rows of device memory.
  template <class T>
  PitchedBuffer<T> allocate_pitched(std::size_t width, std::size_t height) const {
    PitchedBuffer<T> rows;
    const auto pitch = pitch_for(width, height, sizeof(T));
    rows.buffer_ = allocate<T>(pitch * height);
    rows.rows_ = {rows.buffer_.memory_, sizeof(T), width, height, pitch};
    return rows;
  }
  /// Device memory that the caller allocated and keeps.
  template <class T>
  View<T> view(T* device_pointer, std::size_t count) const {
    return View<T>(memory(device_pointer, count, sizeof(T)));
  }
  /// The same, and checked launches keep to its bounds for as long as the result lives. That is for
  /// a part of a pool, or memory that kernels reach through a struct. Nothing is freed with it.
  template <class T>
  [[nodiscard]] Buffer<T> register_memory(T* device_pointer, std::size_t count) const {
    Buffer<T> buffer;
    buffer.memory_ = memory(device_pointer, count, sizeof(T));
    buffer.allocation_ = register_range(buffer.memory_);
    return buffer;
  }
  /// The number of the GPU whose memory is at `address`: this device's for managed and page-locked
  /// memory. Nothing for an address that is not in use, or that no kernel can reach.
  std::optional<int> device_holding(const void* address) const;
  /// Uninitialized page-locked host memory.
  template <class T>
  HostBuffer<T> allocate_host(std::size_t count) const {
    HostBuffer<T> buffer;
    buffer.allocation_ = allocate(count, sizeof(T), detail::MemoryKind::host, buffer.memory_);
    return buffer;
  }
  /// Waits for the device, and gives the memory of all that was dropped back to the driver.
  void release_memory() const;
  /// Sets this much of L2 aside for the `l2_window` of launches. It waits for the device.
  void reserve_l2(std::size_t bytes) const;

  /// A texture that holds a copy of a host range or of a view, row by row. Elements are floats,
  /// halves, or integers of up to 32 bits.
  template <class Range>
  Texture texture(const Range& texels, const TextureOptions& options = {}) const {
    return make_texture(Texture::texels(texels), options, false, nullptr);
  }
  /// A texture for `tex1Dfetch` that reads `memory` in place, and keeps its buffer alive.
  /// Only `channels` and `normalized_values` apply.
  template <class T>
  Texture fetch_texture(const View<T>& memory, const TextureOptions& options = {}) const {
    return make_texture(Texture::texels(memory), options, true, nullptr);
  }
  /// A texture for `tex2D` that reads `rows` in place, and keeps their buffer alive.
  template <class T>
  Texture pitched_texture(const PitchedView<T>& rows, const TextureOptions& options = {}) const {
    return make_texture(Texture::texels(rows.memory()), options, true, &rows.rows_);
  }

  /// Describes a tensor at the start of `memory`, for TMA (sm_90 and later).
  template <class T>
  TensorMap tensor_map(const View<T>& memory, const TensorMapOptions& options) const {
    return make_tensor_map(memory.memory_,
                           options.read_only ? detail::host_type<const T> : detail::host_type<T>,
                           options);
  }

  TensorMap tensor_map(const View<std::byte>& memory, DataType element,
                       const TensorMapOptions& options) const {
    return make_tensor_map(memory.memory_, element.host_type(options.read_only), options);
  }

  /// An empty graph.
  Graph graph() const;

  /// A new stream.
  Stream stream() const;
  /// A stream that the caller made and keeps; for null, the default stream.
  Stream stream(CUstream_st* handle) const;
  /// Whether work in `stream` goes into a graph of the host's and does not run.
  bool is_capturing(StreamRef stream) const;
  /// One that has noted no work yet.
  WorkTracker track_work() const;
  /// Waits for all the work on the device. A kernel's fault is thrown here, or by a copy.
  void synchronize() const;

 private:
  friend struct detail::EngineParts;
  Engine(const detail::EngineParts& parts, const EngineOptions& options);

  template <class T>
  Buffer<T> make_buffer(std::size_t count, detail::MemoryKind kind) const {
    Buffer<T> buffer;
    buffer.allocation_ = allocate(count, sizeof(T), kind, buffer.memory_);
    return buffer;
  }
  /// Sets `made`, and returns its owner.
  std::shared_ptr<void> allocate(std::size_t count, std::size_t element_size,
                                 detail::MemoryKind kind, detail::Memory& made) const;
  /// With zeros if `host` is null.
  void fill_new(const detail::Memory& memory, const void* host) const;
  static std::size_t pitch_for(std::size_t width, std::size_t height, std::size_t element_size);
  /// For copying `host` to what no work uses yet.
  CUstream_st* stream_to_fill_from(const void* host) const;
  detail::Memory memory(const void* address, std::size_t count, std::size_t element_size) const;
  std::shared_ptr<void> register_range(const detail::Memory& memory) const;
  Stream make_stream(std::shared_ptr<CUstream_st> handle) const;
  Texture make_texture(const detail::Texels& texels, const TextureOptions& options, bool in_place,
                       const detail::Rows* rows) const;
  TensorMap make_tensor_map(const detail::Memory& memory, const detail::HostType& element,
                            const TensorMapOptions& options) const;

  std::shared_ptr<detail::CompileService> compile_service_;
  std::shared_ptr<detail::Reloader> reloader_;
  std::shared_ptr<detail::Device> device_;
  std::shared_ptr<CUstream_st> fill_stream_;  // It waits for no other.
  double launch_timeout_seconds_;
  std::uint64_t seed_;
  detail::MemoryKind buffer_kind_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
