#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/device.hpp"
#include "cukiln/launch.hpp"
#include "cukiln/stream.hpp"
#include "cukiln/tensor_map.hpp"
#include "device/own_buffers.hpp"
#include "device/texture_layout.hpp"
#include "device/uses.hpp"
#include "diagnostics/report.hpp"
#include "image/image.hpp"
#include "platform/fair_mutex.hpp"
#include "platform/log.hpp"
#include "toolkit/architecture.hpp"

struct CUctx_st;
struct CUfunc_st;
struct CUmod_st;

/// The one interface between the engine and whatever runs kernels. Callers have checked arguments,
/// sizes and ownership; an implementation reports what only it can know. Everything here is safe to
/// call from many threads.
namespace cukiln::detail {

struct ArgumentData;

using Extent = std::array<std::uint32_t, 3>;

inline std::uint64_t volume(const Extent& extent) {
  return std::uint64_t{extent[0]} * extent[1] * extent[2];
}

/// Null, CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
inline bool is_default_stream(CUstream_st* stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= 2;
}

/// A launch that is within every limit.
struct Shape {
  Extent grid{};
  Extent block{};
  Extent cluster{};  ///< Zeros for none.
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  CUstream_st* stream = nullptr;
  const ArgumentData* arguments = nullptr;  ///< What the values came from.
  std::size_t argument_count = 0;
  const Launch* attributes = nullptr;  ///< Null unless it has one of those after `cluster`.
};

struct FunctionLimits {
  int registers = 0;
  int max_threads = 0;
  std::size_t shared_bytes = 0;  ///< Static.
  std::size_t local_bytes = 0;
  Extent required_block{};  ///< Zeros for none.
  Extent required_cluster{};
  int launch_bounds = 0;  ///< 0 for none.
  BlockUse block_use{};
};

/// The block size with the best occupancy, and how many such blocks fill the device.
struct BlockAdvice {
  std::uint16_t threads;
  std::uint16_t blocks;
};

/// The driver evicts it from the cache in each launch, so what a launch reads is kept together.
class alignas(64) DeviceFunction {
 public:
  explicit DeviceFunction(const std::string& name) : name_(std::make_unique<std::string>(name)) {}
  virtual ~DeviceFunction() = default;

  const std::string& name() const { return *name_; }
  const FunctionLimits& limits() const { return limits_; }
  BlockAdvice advise(std::uint32_t shared_bytes) {
    auto last = last_advice_.load(std::memory_order_relaxed);
    if (last.advice.threads == 0 || last.shared_bytes != shared_bytes) {
      last = {shared_bytes, compute_advice(shared_bytes)};
      last_advice_.store(last, std::memory_order_relaxed);
    }
    return last.advice;
  }
  /// The block that was last chosen for just this many threads in one row; 0 if it was for others.
  std::uint32_t block_chosen_for(std::int64_t threads) const {
    const auto last = last_choice_.load(std::memory_order_relaxed);
    return last.threads == threads ? last.block : 0;
  }
  void remember_block(std::uint32_t threads, std::uint32_t block) {
    last_choice_.store({threads, block}, std::memory_order_relaxed);
  }
  /// Whether a block of this many threads in one row was the last that was given, and passed.
  bool has_taken_block(std::int64_t threads) const {
    return threads > 0 && threads == last_given_.load(std::memory_order_relaxed);
  }
  void remember_given_block(std::uint32_t threads) {
    last_given_.store(threads, std::memory_order_relaxed);
  }
  virtual void launch(const Shape& shape, void** arguments) = 0;
  virtual CUfunc_st* handle() const = 0;
  /// Whether a DeviceGraph takes it.
  virtual bool joins_graphs() const { return false; }
  /// The most blocks of this shape that a cluster can have.
  virtual int largest_cluster(const Shape&) { return portable_cluster; }

  static constexpr int portable_cluster = 8;

 protected:
  virtual BlockAdvice compute_advice(std::uint32_t shared_bytes) = 0;

  FunctionLimits limits_;

 private:
  /// One word, so that it needs no lock.
  struct alignas(8) RememberedAdvice {
    std::uint32_t shared_bytes;
    BlockAdvice advice;
  };
  std::atomic<RememberedAdvice> last_advice_{RememberedAdvice{}};
  struct alignas(8) RememberedBlock {
    std::uint32_t threads;
    std::uint32_t block;
  };
  std::atomic<RememberedBlock> last_choice_{RememberedBlock{}};
  std::atomic<std::uint32_t> last_given_{0};
  std::unique_ptr<std::string> name_;
};

/// Destroying a module, a texture or memory does not wait, and the work that is queued stays safe.
class DeviceModule {
 public:
  virtual ~DeviceModule() = default;

  /// Lives as long as the module.
  virtual DeviceFunction& function(const ImageKernel& kernel) = 0;
  virtual void* variable(const ImageVariable& variable) = 0;
  virtual CUmod_st* handle() const = 0;
  /// Null on a device that queues no work. Its own launches are noted by themselves.
  virtual Uses* uses() { return nullptr; }
};

struct LoadSettings {
  std::chrono::milliseconds time_limit{};  ///< Of a launch, where one can be stopped. 0 for none.
  bool replaceable = false;                ///< A reload may replace it.
  std::uint64_t seed = 0;                  ///< Of the emulator's schedule. 0 to run in order.
};

enum class CopyDirection { to_device, to_host, on_device };

class DeviceTexture {
 public:
  virtual ~DeviceTexture() = default;

  /// All the texels. `other` is on the host unless `is_on_device`.
  virtual void write(const void* other, bool is_on_device, CUstream_st* stream) = 0;
  virtual void read(void* other, bool is_on_device, CUstream_st* stream) = 0;
  virtual unsigned long long handle() const = 0;
  /// Of a writable one.
  virtual unsigned long long surface(int level) const = 0;
  virtual Uses* uses() { return nullptr; }
};

/// Rows of bytes, and how far apart they are on each side.
struct RowCopy {
  void* to;
  std::size_t to_pitch;
  const void* from;
  std::size_t from_pitch;
  std::size_t row_bytes;
  std::size_t rows;
};

/// The driver's own graph, for one thread at a time. Nodes count from 0, and run `after` others.
class DeviceGraph {
 public:
  using Nodes = std::span<const std::size_t>;

  virtual ~DeviceGraph() = default;

  virtual void add_launch(DeviceFunction& function, const Shape& shape, void** arguments,
                          Nodes after) = 0;
  /// Of zeros if `from` is null.
  virtual void add_copy(void* to, const void* from, std::size_t bytes, Nodes after) = 0;
  virtual void add_nothing(Nodes after) = 0;
  /// After the last node.
  virtual void finish() = 0;
  /// Returns false if the graph has to be made again. It leaves a launch's attributes as they are.
  virtual bool update_launch(std::size_t node, DeviceFunction& function, const Shape& shape,
                             void** arguments) = 0;
  /// Does nothing, and returns false, if `stream` is being captured.
  virtual bool launch(CUstream_st* stream) = 0;
};

struct AttributeLimits {
  int highest_priority = 0;
  std::size_t l2_window_bytes = 0;
  std::size_t persisting_l2_bytes = 0;
};

/// A tensor map that keeps to every rule. Its options are all filled in.
struct TensorLayout {
  void* address = nullptr;
  std::shared_ptr<const Layout> element{};
  TensorMapOptions options{};
};

struct OwnedMemory {
  std::shared_ptr<void> memory{};
  std::shared_ptr<Uses> uses{};  ///< Null on a device that queues no work.
};

/// What a device makes keeps it alive. A null stream is the default stream.
class Device {
 public:
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  Architecture architecture() const { return architecture_; }
  DeviceTag tag() const { return {this, info_.emulated ? -architecture_.number : info_.index}; }
  /// The newest CUDA whose code this device loads.
  virtual Version driver_version() const = 0;
  virtual CUctx_st* context() const = 0;

  /// Throws `wrong-device`, naming `object`, if it belongs to another device.
  void require_own(DeviceTag owner, std::string_view object) const {
    if (owner.identity != this && owner.identity != nullptr) fail_foreign(owner, object);
  }
  CUstream_st* handle_of(const StreamRef& stream) const {
    require_own(stream.owner_, "the stream");
    return stream.handle_;
  }

  virtual std::unique_ptr<DeviceModule> load(const ImageData& image,
                                             const LoadSettings& settings) = 0;

  /// A swap of a module's code holds this alone. What must not meet one shares it.
  FairMutex& swap_lock() { return swap_lock_; }
  /// Counts the swaps, under that lock.
  std::uint64_t& swaps() { return swaps_; }

  OwnBuffers& own_buffers() { return own_buffers_; }
  virtual OwnedMemory allocate(std::size_t bytes, MemoryKind kind) = 0;
  /// Gives back what was dropped before the last wait for the device.
  virtual void release_memory() {}
  virtual void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                    CUstream_st* stream) = 0;
  virtual void zero(void* address, std::size_t bytes, CUstream_st* stream) = 0;
  virtual void copy_rows(const RowCopy& rows, CopyDirection direction, CUstream_st* stream);
  /// `from` is on `source`, which is another device.
  virtual void copy_from_peer(void* to, Device& source, const void* from, std::size_t bytes,
                              CUstream_st* stream);
  virtual void prefetch(const void* address, std::size_t bytes, bool to_host,
                        CUstream_st* stream) = 0;

  /// Bounds for checked launches, for as long as the result lives.
  virtual std::shared_ptr<void> register_range(const void*, std::size_t) { return nullptr; }
  struct Allocated {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;  ///< 0 if its bounds are not known.
  };
  /// Whoever made it. Nothing for plain host memory, and for an address that is not in use.
  virtual std::optional<Allocated> allocation_at(std::uint64_t address) = 0;
  /// See `Engine::device_holding`.
  virtual std::optional<int> device_holding(std::uint64_t address) {
    return allocation_at(address) ? std::optional(info_.index) : std::nullopt;
  }
  /// Whether kernels can use plain host memory.
  virtual bool reaches_host_memory() { return false; }

  virtual std::unique_ptr<DeviceTexture> create_texture(const TextureLayout& layout) = 0;
  virtual bool is_texture(unsigned long long handle) = 0;
  virtual void encode(const TensorLayout& layout, TensorMapBytes& map) = 0;

  virtual const AttributeLimits& attribute_limits() = 0;
  virtual void reserve_l2(std::size_t bytes) = 0;
  virtual void raise_limits(const DeviceLimits& limits) = 0;
  /// Null on a device that has none.
  virtual std::unique_ptr<DeviceGraph> create_graph() { return nullptr; }

  /// One that is `blocking` and the default stream wait for each other.
  virtual std::shared_ptr<CUstream_st> create_stream(bool blocking) = 0;
  /// Throws unless a stream that the host made belongs to this device.
  virtual void require_own(CUstream_st* stream) = 0;
  /// For the default stream: whether a stream that it waits for is.
  virtual bool is_capturing(CUstream_st* stream) = 0;
  /// Lets `work` allocate, and wait for a stream of its own, while another is being captured.
  virtual void outside_capture(const std::function<void()>& work) { work(); }
  /// For memory of the host's, followed always. Null on a device that queues no work.
  virtual std::shared_ptr<Uses> create_uses() { return nullptr; }
  virtual std::shared_ptr<CUevent_st> record(CUstream_st* stream) = 0;
  virtual void wait(CUstream_st* stream, CUevent_st* event) = 0;
  virtual double milliseconds_between(CUevent_st* start, CUevent_st* end) = 0;

  virtual void synchronize() = 0;
  virtual void synchronize(CUstream_st* stream) = 0;
  virtual void synchronize(CUevent_st* event) = 0;
  virtual bool done(CUstream_st* stream) = 0;
  virtual bool done(CUevent_st* event) = 0;

  [[noreturn]] void fail_foreign(DeviceTag owner, std::string_view object) const;

 protected:
  explicit Device(DeviceInfo info);

 private:
  DeviceInfo info_;
  Architecture architecture_;
  FairMutex swap_lock_;
  std::uint64_t swaps_ = 0;
  OwnBuffers own_buffers_;
};

[[noreturn]] void fail_not_managed();

}  // namespace cukiln::detail
