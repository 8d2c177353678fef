#pragma once

#include <mutex>
#include <set>

#include "cukiln/graph.hpp"
#include "graph/steps.hpp"

namespace cukiln::detail {

/// The steps of a Graph, and the device's graph that is made from them at the first launch and
/// after each swap. Where there can be none, the steps are queued one by one: on the emulator, for
/// checked kernels, and into a capture of the host's.
///
/// Its lock comes before the device's swap lock.
class GraphState {
 public:
  explicit GraphState(std::shared_ptr<Device> device);

  Device& device() const { return *device_; }
  CopyStep step_for(const Graph::Copy& copy) const;

  Graph::Node add(Step::Work work);
  void continue_after(const std::vector<Graph::Node>& nodes);
  /// `edit` changes a copy of the node's work. It returns whether the node may stay as it is in all
  /// but a launch's sizes and arguments.
  void change(Graph::Node node, const std::function<bool(Step::Work&)>& edit);
  void launch(CUstream_st* stream);

 private:
  // Under the lock.
  std::size_t index_of(Graph::Node node) const;
  void find_live_parts();
  void build();
  void queue_steps(CUstream_st* stream) const;

  const std::shared_ptr<Device> device_;
  std::mutex mutex_;
  bool is_built_ = false;
  bool knows_live_parts_ = false;
  std::uint64_t swaps_ = 0;  // When it was built.
  std::set<ModuleState*> live_modules_;
  std::set<const MovingMemory*> variables_;
  const std::uint64_t number_;
  std::vector<Step> steps_;
  std::vector<std::size_t> last_;
  std::unique_ptr<DeviceGraph> built_;
};

}  // namespace cukiln::detail
