#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "cukiln/argument.hpp"
#include "cukiln/buffer.hpp"
#include "cukiln/future.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/reload.hpp"
#include "cukiln/source.hpp"
#include "device/moving_memory.hpp"
#include "module/edit_effects.hpp"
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
  mutable std::array<std::atomic<Key>, 24> keys{};

  ModuleState& module;
  std::vector<Overload> overloads;
};

/// What the program has asked of a variable of a live module.
class VariableState final : public MovingMemory {
 public:
  VariableState(ModuleState& module, void* address);
  void catch_up(CUstream_st* stream) const override;
  void expose() const override;
  void note_use(CUstream_st* stream) const override;

  std::weak_ptr<void> handles;

 private:
  ModuleState& module_;
};

/// Where a live module's edits come from.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual Future<Reload> hand_in(std::string text) = 0;
  /// For an edit whose outcome changes as it is swapped in.
  virtual void report(Reload outcome) = 0;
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
              std::shared_ptr<DeviceModule> loaded, LoadSettings settings, Swapping swapping);

  Device& device() const { return *device_; }
  bool is_live() const { return settings_.replaceable; }

  KernelState& kernel(std::string_view name);
  Memory variable(std::string_view name, const HostType& type);

  /// Catches up, and holds off swaps.
  [[nodiscard]] std::shared_lock<FairMutex> steady();
  /// Under the swap lock.
  LoadedCode& code() const { return *code_; }

  /// Keeps a compile's image for the next swap, unless the program could not go on with it. Returns
  /// what the program is to be told.
  Reload stage(Reload outcome, const Source& source);
  /// The same for a quick build, which is kept only if the program cannot notice it but by its
  /// speed.
  bool stage_quick(const Reload& outcome, const Source& source);
  /// Swaps if that is due, and if `stream` is not being captured into a graph that has the old
  /// code.
  void catch_up(CUstream_st* stream);
  /// Returns whether there was an edit, and it now runs. Throws a kernel's fault.
  bool swap(bool is_in_capture = false);

 private:
  // Under the module's lock.
  EditEffects effects_of(const Edit& edit) const;
  bool is_held_by_graph(bool is_patient) const;
  void keep(Edit edit);
  bool may_swap(bool is_patient);
  void install(const Edit& edit);

  const std::shared_ptr<Device> device_;
  const LoadSettings settings_;
  const Swapping swapping_;
  std::unique_ptr<LoadedCode> code_;
  std::vector<std::unique_ptr<LoadedCode>> exposed_;  // Replaced, but the host has raw handles.

  std::mutex mutex_;
  std::map<std::string, KernelState, std::less<>> kernels_;  // By the name that was asked for.
  std::map<std::string, VariableState> variables_;
  std::optional<Edit> staged_;
  bool was_held_ = false;  // The program has heard that the staged edit waits for a graph.
  std::atomic<bool> is_staged_{false};

 public:
  std::unique_ptr<Feed> feed;  ///< Last, so that it has stopped before the rest goes.
};

}  // namespace cukiln::detail
