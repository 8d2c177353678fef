#pragma once

#include <memory>
#include <set>
#include <variant>
#include <vector>

#include "module/prepared_launch.hpp"

/// The nodes of a Graph, as they were recorded. Each is checked again whenever it is used, as a
/// reload may have changed its kernel and moved its variables.
namespace cukiln::detail {

struct LaunchStep {
  /// A launch with its own converted copy of the arguments.
  struct Bound {
    Bound(const LaunchStep& step, const Launch& given);
    Bound(const Bound&) = delete;
    Bound& operator=(const Bound&) = delete;

    const Launch launch;
    std::vector<ArgumentData> data;
    std::vector<void*> values;
    PreparedLaunch prepared;
  };

  std::shared_ptr<KernelState> kernel;
  Launch launch;
  std::vector<Argument> arguments;
};

struct CopyStep {
  Memory to;
  Memory from;  ///< Empty for zeros.
  CopyDirection direction;
};

/// Keeps the buffers that a step uses alive. A graph's launches are not followed, so it tells them
/// so as it lets go.
class KeptMemory {
 public:
  KeptMemory() = default;
  KeptMemory(const KeptMemory&) = delete;
  KeptMemory& operator=(const KeptMemory&) = delete;
  ~KeptMemory();

  void add(Device& device, const Memory& memory);
  void add(Device& device, const Argument& argument);

 private:
  std::vector<std::shared_ptr<Uses>> uses_;
  std::vector<std::shared_ptr<void>> owners_;
};

/// Its functions are called under the device's swap lock.
struct Step {
  using Work = std::variant<LaunchStep, CopyStep>;

  /// Throws what queueing the work would, as far as that can be known.
  Step(Device& device, Work recorded, std::vector<std::size_t> earlier);

  /// Throws if a reload has made the launch invalid.
  void check() const;
  /// `index` is the step's own.
  void queue(Device& device, std::size_t index, CUstream_st* stream) const;
  /// Returns false if a DeviceGraph cannot take it.
  bool add_to(DeviceGraph& graph) const;
  /// The same, for a launch whose attributes have not changed.
  bool update_in(DeviceGraph& graph, std::size_t index) const;

  /// Those of live modules that it is given.
  std::set<const MovingMemory*> variables() const;

  Work work;
  std::vector<std::size_t> after;
  std::unique_ptr<KeptMemory> kept = std::make_unique<KeptMemory>();
};

}  // namespace cukiln::detail
