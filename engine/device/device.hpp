#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/device.hpp"
#include "cukiln/stream.hpp"
#include "cukiln/texture.hpp"
#include "device/own_buffers.hpp"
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

/// The driver evicts it from the cache in each launch, so what a launch reads fits in two lines.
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
  virtual void launch(const Shape& shape, void** arguments) = 0;
  virtual CUfunc_st* handle() const = 0;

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
  std::unique_ptr<std::string> name_;
};

/// The queued work and the graphs that use a module which a reload may replace.
class CodeUses {
 public:
  virtual ~CodeUses() = default;

  /// After work on one of its variables was queued. Its own launches are noted by themselves.
  virtual void note(CUstream_st* stream) = 0;
  /// For the work that may use its variables. Unlike a wait for the device, this ends no capture.
  virtual void wait() = 0;
  /// Whether a graph that captured such work is alive.
  virtual bool is_in_a_graph() const = 0;
  /// Whether `stream` is being captured, and its graph has no such work yet.
  virtual bool is_new_to_capture(CUstream_st* stream) = 0;
};

/// Destroying a module waits for the work that may use it.
class DeviceModule {
 public:
  virtual ~DeviceModule() = default;

  /// Lives as long as the module.
  virtual DeviceFunction& function(const ImageKernel& kernel) = 0;
  virtual void* variable(const ImageVariable& variable) = 0;
  virtual CUmod_st* handle() const = 0;
  /// Null unless it is replaceable, and on a device that queues work.
  virtual CodeUses* uses() { return nullptr; }
};

struct LoadSettings {
  std::chrono::milliseconds time_limit{};  ///< Of a launch, where one can be stopped. 0 for none.
  bool replaceable = false;                ///< A reload may replace it.
};

struct TextureLayout {
  Type element{};
  TextureOptions options{};        ///< With the width filled in.
  const void* in_place = nullptr;  ///< The device memory that a fetch texture reads.

  std::size_t row_bytes() const { return options.width * options.channels * element.size; }
  std::size_t rows() const { return options.height > 0 ? options.height : 1; }
  bool yields_integers() const {
    return element.kind != TypeKind::floating && !options.normalized_values;
  }
  /// The hardware takes the border in the type that the texture yields.
  std::uint32_t border_bits(int channel) const {
    const float value = options.border[channel];
    return yields_integers() ? static_cast<std::uint32_t>(static_cast<std::int64_t>(value))
                             : std::bit_cast<std::uint32_t>(value);
  }
};

class DeviceTexture {
 public:
  virtual ~DeviceTexture() = default;

  virtual void write(const void* source, bool from_device, CUstream_st* stream) = 0;
  virtual unsigned long long handle() const = 0;
};

enum class CopyDirection { to_device, to_host, on_device };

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

  OwnBuffers& own_buffers() { return own_buffers_; }
  virtual std::shared_ptr<void> allocate(std::size_t bytes, bool on_host) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                    CUstream_st* stream) = 0;
  virtual void zero(void* address, std::size_t bytes, CUstream_st* stream) = 0;

  /// Bounds for checked launches, for as long as the result lives.
  virtual std::shared_ptr<void> register_range(const void*, std::size_t) { return nullptr; }
  struct Allocated {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;  ///< 0 if its bounds are not known.
  };
  /// Whoever made it. Nothing for plain host memory, and for an address that is not in use.
  virtual std::optional<Allocated> allocation_at(std::uint64_t address) = 0;
  /// Whether kernels can use plain host memory.
  virtual bool reaches_host_memory() { return false; }

  virtual std::unique_ptr<DeviceTexture> create_texture(const TextureLayout& layout) = 0;
  virtual bool is_texture(unsigned long long handle) = 0;

  /// One that is `blocking` and the default stream wait for each other.
  virtual std::shared_ptr<CUstream_st> create_stream(bool blocking) = 0;
  /// Throws unless a stream that the host made belongs to this device.
  virtual void require_own(CUstream_st* stream) = 0;
  /// For the default stream: whether a stream that it waits for is.
  virtual bool is_capturing(CUstream_st* stream) = 0;
  /// Lets `work` allocate, and wait for a stream of its own, while another is being captured.
  virtual void outside_capture(const std::function<void()>& work) { work(); }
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
  OwnBuffers own_buffers_;
};

/// Throws `invalid-handle` for a handle that was default-constructed or moved from.
[[noreturn]] void fail_empty(std::string_view object);

template <class State>
State& require(const std::shared_ptr<State>& state, std::string_view object) {
  if (!state) fail_empty(object);
  return *state;
}

}  // namespace cukiln::detail
