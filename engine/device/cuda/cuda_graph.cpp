#include <set>

#include "device/cuda/attributes.hpp"
#include "device/cuda/cuda_function.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail::cuda {
namespace {

/// It is made node by node. While a stream was being captured for it, any thread's wait for the
/// device would fail.
class CudaGraph final : public DeviceGraph {
 public:
  explicit CudaGraph(std::shared_ptr<CudaDevice> device)
      : device_(std::move(device)), driver_(device_->driver()) {
    const CudaDevice::Scope scope(*device_);
    device_->check(driver_.cuGraphCreate(&graph_, 0), "creating a graph");
  }
  // The driver keeps what its queued launches need.
  ~CudaGraph() override {
    device_->release([this] {
      if (executable_ != nullptr) driver_.cuGraphExecDestroy(executable_);
      driver_.cuGraphDestroy(graph_);
    });
    if (in_flight_ && !ForkWatch::in_child()) device_->in_flight().forget(*in_flight_);
  }

  void add_launch(DeviceFunction& function, const Shape& shape, void** arguments,
                  Nodes after) override {
    const CudaDevice::Scope scope(*device_);
    const auto parameters = parameters_of(function, shape, arguments);
    // Only a kernel can let another start early, and older drivers have no such edges.
    const bool is_dependent = shape.attributes != nullptr && shape.attributes->dependent &&
                              driver_.cuGraphAddDependencies_v2 != nullptr && after.size() == 1 &&
                              functions_.at(after[0]) != nullptr;
    auto* node = add(driver_.cuGraphAddKernelNode, is_dependent ? Nodes() : after, &parameters);
    functions_.back() = &function;
    if (const EdgeData edge; is_dependent) {
      device_->check(
          driver_.cuGraphAddDependencies_v2(graph_, &nodes_.at(after[0]), &node, &edge, 1),
          "adding a dependent launch to a graph");
    }
    LaunchAttributes attributes;
    const auto count = describe_attributes(shape, device_->info(), attributes);
    for (const auto& [id, value] : std::span(attributes).first(count)) {
      if (id == LaunchAttribute::dependent) continue;
      if (id == LaunchAttribute::priority) flags_ = graph_uses_node_priority;
      device_->check(driver_.cuGraphKernelNodeSetAttribute(node, id, value.data()),
                     "setting an attribute of a launch in a graph");
    }
  }

  void add_copy(void* to, const void* from, std::size_t bytes, Nodes after) override {
    const CudaDevice::Scope scope(*device_);
    if (from == nullptr) {
      const MemsetNode zeros{to, 0, 0, 1, bytes, 1};
      add(driver_.cuGraphAddMemsetNode, after, &zeros, device_->context());
    } else {
      const Copy3D copy{Copy3D::Side::at(from, Copy3D::unified),
                        Copy3D::Side::at(to, Copy3D::unified), bytes, 1, 1};
      add(driver_.cuGraphAddMemcpyNode, after, &copy, device_->context());
    }
  }

  void add_nothing(Nodes after) override {
    const CudaDevice::Scope scope(*device_);
    add(driver_.cuGraphAddEmptyNode, after);
  }

  void finish() override {
    const CudaDevice::Scope scope(*device_);
    const OutsideCapture outside(driver_);
    device_->check(device_->allocate_by([this] {
      return driver_.cuGraphInstantiateWithFlags(&executable_, graph_, flags_);
    }),
                   "preparing a graph");
    std::set<std::string> names;
    for (const auto* function : functions_) {
      if (function != nullptr) names.insert(function->name());
    }
    in_flight_.emplace(
        fmt::format("a graph ({})", names.empty() ? "copies" : join({names.begin(), names.end()})));
  }

  bool update_launch(std::size_t node, DeviceFunction& function, const Shape& shape,
                     void** arguments) override {
    if (functions_.at(node) != &function) return false;
    const CudaDevice::Scope scope(*device_);
    const auto parameters = parameters_of(function, shape, arguments);
    return driver_.cuGraphExecKernelNodeSetParams(executable_, nodes_[node], &parameters) ==
           success;
  }

  bool launch(Stream stream) override {
    const CudaDevice::Scope scope(*device_);
    if (int capturing = 0; stream != nullptr &&
                           driver_.cuStreamIsCapturing(stream, &capturing) == success &&
                           capturing != 0)
      return false;
    device_->check(driver_.cuGraphLaunch(executable_, stream), "launching a graph");
    device_->in_flight().launched(in_flight_.value(), stream);
    return true;
  }

 private:
  static KernelNode parameters_of(DeviceFunction& function, const Shape& shape, void** arguments) {
    auto& own = static_cast<CudaFunction&>(function);
    own.allow_shared_bytes(shape.shared_bytes);
    if (shape.cooperative) own.require_resident(shape);
    return {own.handle(), shape.grid, shape.block, shape.shared_bytes, arguments, {}};
  }

  template <class Add, class... Rest>
  Node add(Add add_node, Nodes after, Rest... rest) {
    std::vector<Node> earlier;
    for (const auto index : after) earlier.push_back(nodes_.at(index));
    Node node = nullptr;
    device_->check(add_node(&node, graph_, earlier.data(), earlier.size(), rest...),
                   "adding to a graph");
    functions_.push_back(nullptr);
    return nodes_.emplace_back(node);
  }

  const std::shared_ptr<CudaDevice> device_;
  const Driver& driver_;
  CUgraphExec_st* executable_ = nullptr;
  std::optional<InFlight::Entry> in_flight_;
  CUgraph_st* graph_ = nullptr;
  std::uint64_t flags_ = 0;
  std::vector<Node> nodes_;
  std::vector<const DeviceFunction*> functions_;  // Null for a node that is no launch.
};

}  // namespace

std::unique_ptr<DeviceGraph> CudaDevice::create_graph() {
  return std::make_unique<CudaGraph>(shared_from_this());
}

}  // namespace cukiln::detail::cuda
