// Graph.
#include <nanobind/stl/unique_ptr.h>

#include <map>
#include <mutex>

#include "kernel.hpp"
#include "lifetimes.hpp"
#include "operands.hpp"
#include "options.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

/// The engine's graph keeps buffers alive. This adds the arrays of other frameworks.
class GraphObject {
 public:
  explicit GraphObject(const EngineObject& owner)
      : engine_(owner.engine), graph_(hold([&] { return owner.engine->graph(); })) {}

  Graph::Node add(const KernelObject& kernel, const nb::args& values, const nb::kwargs& keywords) {
    const auto turn = take_turn();
    const auto launch = launch_of(keywords);
    const auto callee = std::make_shared<KernelObject>(kernel);
    on_reload.add(std::exchange(callee->on_reload, {}));
    std::vector<std::shared_ptr<Slot>> slots;
    for (const auto value : values)
      slots.push_back(read(callee, value, slots.size(), values.size()));
    const auto node = unlocked([&] {
      std::vector<Argument> arguments;
      arguments.reserve(slots.size());
      for (const auto& slot : slots) arguments.push_back(slot->argument());
      return graph_->add_launch(*kernel.kernel, launch, arguments);
    });
    kernels_[node.index] = callee;
    for (std::size_t i = 0; i < slots.size(); ++i) keep(node, i, slots[i]);
    return node;
  }

  Graph::Node copy(const ArrayLike& to, const ArrayLike& from) {
    const auto turn = take_turn();
    const auto slot = read_sides(to, from);
    const auto node = unlocked([&] {
      slot->operands.place();
      return graph_->copy(slot->operands.memory(0), slot->operands.memory(1));
    });
    keep(node, 0, slot);
    return node;
  }

  Graph::Node zero(const ArrayLike& array) {
    const auto turn = take_turn();
    const auto slot = read_sides(array, {});
    const auto node = unlocked([&] {
      slot->operands.place();
      return graph_->zero(slot->operands.memory(0));
    });
    keep(node, 0, slot);
    return node;
  }

  void set_argument(Graph::Node node, std::size_t index, const Anything& value) {
    const auto turn = take_turn();
    const auto found = kernels_.find(node.index);
    if (found == kernels_.end())
      refuse("invalid-argument", "the node is no launch of this graph",
             "pass one that `add` returned");
    const auto kernel = found->second;
    const auto slot = read(kernel, value, index, kernel->signature.parameters.size());
    unlocked([&] { graph_->set_argument(node, index, slot->argument()); });
    keep(node, index, slot);
  }

  void set_launch(Graph::Node node, const nb::kwargs& keywords) {
    unlocked([&, launch = launch_of(keywords)] { graph_->set_launch(node, launch); });
  }

  void continue_after(const std::vector<Graph::Node>& nodes) {
    unlocked([&] { graph_->continue_after(nodes); });
  }

  void launch(const StreamLike& given) {
    const auto turn = take_turn();
    if (!arrays_) list_arrays();
    const auto arrays = arrays_;
    Operands operands(engine_, name_);
    for (const auto sample : nb::list(samples_))
      operands.add_array(sample, std::nullopt, false, "an array");
    for (const auto tensor : nb::tuple(written_)) mark_written(tensor);
    const auto stream =
        operands.run(stream_from(given), [&](StreamRef queue) { graph_->launch(queue); });
    if (nb::len(arrays) > 0) keep_until_done(engine_, arrays, stream);
  }

  nb::set on_reload;  ///< Those of its kernels.

 private:
  /// One argument, or the sides of one copy.
  struct Slot {
    Slot(const Held<Engine>& engine, std::shared_ptr<const KernelObject> callee)
        : kernel(std::move(callee)),
          operands(engine, kernel ? kernel->signature.name : name_, kernel && kernel->checked) {}

    Argument argument() {
      operands.place();
      return operands.arguments()[0];
    }

    std::shared_ptr<const KernelObject> kernel;
    Operands operands;
    nb::list pinned;
  };

  /// So that a launch keeps the arrays of the very nodes that it queues.
  std::unique_lock<std::recursive_mutex> take_turn() {
    return unlocked([this] { return std::unique_lock(mutex_); });
  }

  Launch launch_of(const nb::kwargs& keywords) const {
    const auto given = launch_from(*engine_, keywords);
    if (given.stream)
      refuse("invalid-launch", "a node has no stream", "give the stream to Graph.launch");
    return given.launch;
  }

  std::shared_ptr<Slot> read(const std::shared_ptr<const KernelObject>& kernel, nb::handle value,
                             std::size_t position, std::size_t count) const {
    const auto& parameters = kernel->signature.parameters;
    const bool has_type = count == parameters.size() && position < count;
    auto slot = std::make_shared<Slot>(engine_, kernel);
    slot->operands.read_argument(value, has_type ? parameters[position].layout.get() : nullptr,
                                 position);
    slot->operands.require_device_arrays("a graph keeps its address");
    return slot;
  }

  std::shared_ptr<Slot> read_sides(nb::handle to, nb::handle from) const {
    auto slot = std::make_shared<Slot>(engine_, nullptr);
    auto& operands = slot->operands;
    const auto type = operands.array(operands.add_array(to, std::nullopt, true, "the target")).type;
    if (from)
      operands.add_array(from, type == DataType() ? std::nullopt : std::optional(type), false,
                         "the source");
    operands.require_device_arrays("a graph keeps its address");
    return slot;
  }

  void keep(Graph::Node node, std::size_t index, std::shared_ptr<Slot> slot) {
    const auto arrays = slot->operands.device_arrays();
    for (const auto* array : arrays) {
      if (array->buffer != nullptr) continue;
      slot->pinned.append(helper("_arrays", "pin")(array->object));
      if (array->exported) slot->pinned.append(array->exported);
    }
    slot.swap(slots_[{node.index, index}]);
    if (!arrays.empty() || (slot && !slot->operands.device_arrays().empty())) arrays_.reset();
  }

  /// One array of each type and stream tells which streams a launch has to mind.
  void list_arrays() {
    nb::list pinned;
    std::map<std::pair<PyObject*, CUstream_st*>, nb::handle> kinds;
    nb::list samples;
    nb::set written;  // Tensors hash by their identity.
    for (const auto& [place, slot] : slots_) {
      if (!slot->pinned.empty()) pinned.append(slot->pinned);
      for (const auto* array : slot->operands.device_arrays()) {
        if (kinds.try_emplace({array->object.type().ptr(), array->stream}).second)
          samples.append(array->object);
        if (array->is_written && array->kind == ValueKind::torch) written.add(array->object);
      }
    }
    samples_ = nb::tuple(samples);
    written_ = nb::tuple(written);
    arrays_ = std::move(pinned);
  }

  static inline const std::string name_ = "Graph";

  std::recursive_mutex mutex_;
  Held<Engine> engine_;
  Held<Graph> graph_;
  std::map<std::size_t, std::shared_ptr<const KernelObject>> kernels_;
  std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<Slot>> slots_;
  nb::object arrays_;  // Null after a change. Queued launches keep the earlier lists.
  nb::object samples_;
  nb::object written_;
};

}  // namespace

void bind_graphs(nb::module_& module, EngineClass& engine) {
  nb::class_<GraphObject> graph(
      module, "Graph",
      "Launches and copies that are recorded once, and queued together. It keeps "
      "their arrays\nalive, and follows reloads.",
      shows_to_collector<GraphObject, &GraphObject::on_reload>());
  const nb::class_<Graph::Node> node(graph, "Node", "A launch or a copy in a graph.");
  graph
      .def("add", &GraphObject::add, "kernel"_a, "arguments"_a, "launch"_a,
           nb::sig("def add(self, kernel: Kernel, *arguments: Any, **launch: Unpack[Launch]) -> "
                   "Node"),
           "Checks a launch, and records it after the node that was added last.")
      .def("copy", &GraphObject::copy, "target"_a, "source"_a)
      .def("zero", &GraphObject::zero, "array"_a)
      .def("continue_after", &GraphObject::continue_after, "nodes"_a,
           "The next node runs after these, and may overlap with the rest.")
      .def("set_argument", &GraphObject::set_argument, "node"_a, "index"_a, "value"_a.none())
      .def("set_launch", &GraphObject::set_launch, "node"_a, "launch"_a,
           nb::sig("def set_launch(self, node: Node, **launch: Unpack[Launch]) -> None"))
      .def("launch", &GraphObject::launch, "stream"_a = nb::none(),
           "Queues all the nodes in `stream`, or else in the current stream of its arrays' "
           "framework.");
  engine.def(
      "graph", [](const EngineObject& self) { return std::make_unique<GraphObject>(self); },
      "An empty graph.");
}

}  // namespace cukiln::python
