#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "cukiln/buffer.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/reload.hpp"
#include "cukiln/source.hpp"
#include "device/moving_memory.hpp"
#include "module/gate.hpp"
#include "module/loaded_code.hpp"

namespace cukiln::detail {

class ModuleState;

/// It changes only in a swap: read it with a pass of its gate, or under the device's swap lock.
struct alignas(64) KernelState {
  struct Overload {
    const ImageKernel* kernel;
    DeviceFunction* function;
  };

  explicit KernelState(ModuleState& owner);
  void bind(std::vector<Overload> functions);

  // All that most launches read. The driver's own work evicts it from the cache each time, so it is
  // kept small and in one place.
  Device* device;
  DeviceFunction* first_function = nullptr;
  Gate gate;
  std::size_t key_count = SIZE_MAX;  ///< Matches no launch if there are overloads or too many keys.
  std::array<std::uint32_t, 24> keys{};

  ModuleState& module;
  std::vector<Overload> overloads;
};

/// What the program has asked of a variable of a live module.
class VariableState final : public MovingMemory {
 public:
  VariableState(ModuleState& module, void* address);
  void catch_up(CUstream_st* stream) const override;
  void expose() const override;

  std::set<std::pair<TypeKind, std::size_t>> host_types;
  std::weak_ptr<void> handles;

 private:
  ModuleState& module_;
};

/// Whether a variable may be used as one of a host's type, or as an array of them.
bool fits_variable(const ImageVariable& variable, TypeKind kind, std::size_t size);

/// Where a live module's edits come from.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual std::future<Reload> hand_in(std::string text) = 0;
  /// For an edit that fails only as it is swapped in.
  virtual void report(Reload refusal) = 0;
};

/// New code for a module, and the source that it was compiled from.
struct Edit {
  std::shared_ptr<const ImageData> image;
  Source source;
};

/// A module's code, and the kernels and variables that the program has asked for.
///
/// No thread of cukiln's touches the device. An edit is staged, and then swapped in by the next
/// thread that uses the module, which first takes the device's swap lock and then the module's.
class ModuleState : public std::enable_shared_from_this<ModuleState> {
 public:
  /// Of no effect unless the settings make the code replaceable.
  enum class Swapping { at_next_use, on_request };

  ModuleState(std::shared_ptr<Device> device, std::shared_ptr<const ImageData> image,
              LoadSettings settings, Swapping swapping);

  Device& device() const { return *device_; }
  bool is_live() const { return settings_.replaceable; }

  KernelState& kernel(std::string_view name);
  Memory variable(std::string_view name, const HostType& type, std::size_t size);

  /// Catches up, and holds off swaps.
  [[nodiscard]] std::shared_lock<FairMutex> steady();
  /// Under the swap lock.
  LoadedCode& code() const { return *code_; }

  /// Returns why the program could not go on with this code, or else keeps it for the next swap.
  std::vector<Diagnostic> stage(Edit edit);
  /// Swaps if that is due, unless `stream` is being captured, which a wait for the device would
  /// end.
  void catch_up(CUstream_st* stream);
  /// Returns whether there was an edit, and it now runs. Throws a kernel's fault.
  bool swap();

 private:
  std::vector<Diagnostic> conflicts_with(const Edit& edit) const;
  void install(const Edit& edit);

  const std::shared_ptr<Device> device_;
  const LoadSettings settings_;
  const Swapping swapping_;
  std::unique_ptr<LoadedCode> code_;
  std::vector<std::unique_ptr<LoadedCode>> replaced_;

  std::mutex mutex_;
  std::map<std::string, KernelState, std::less<>> kernels_;  // By the name that was asked for.
  std::map<std::string, VariableState> variables_;
  std::optional<Edit> staged_;
  std::atomic<bool> is_staged_{false};

 public:
  std::unique_ptr<Feed> feed;  ///< Last, so that it has stopped before the rest goes.
};

}  // namespace cukiln::detail
