// The C API's graphs.
#include <atomic>

#include "capi/objects.hpp"

struct cukiln_graph {
  void add(cukiln::Graph::Node added, size_t* place) {
    number = added.graph;
    if (place != nullptr) *place = added.index;
  }
  cukiln::Graph::Node node(size_t index) const { return {number, index}; }

  cukiln::Graph graph;
  std::atomic<std::uint64_t> number{0};
};

namespace capi = cukiln::capi;

cukiln_error* cukiln_graph_create(const cukiln_engine* engine, cukiln_graph** graph) {
  return capi::deliver(
      graph, [&] { return new cukiln_graph{capi::required(engine, "engine")->engine.graph()}; });
}

cukiln_error* cukiln_graph_add_launch(cukiln_graph* graph, const cukiln_kernel* kernel,
                                      const cukiln_launch* launch, const cukiln_argument* arguments,
                                      size_t count, size_t* node) {
  return capi::guarded([&] {
    const auto& own = capi::required(graph, "graph")->graph;
    graph->add(own.add_launch(capi::required(kernel, "kernel")->kernel, capi::launch_from(launch),
                              capi::arguments_from(arguments, count)),
               node);
  });
}

cukiln_error* cukiln_graph_add_copy(cukiln_graph* graph, const cukiln_buffer* to,
                                    const cukiln_buffer* from, size_t* node) {
  return capi::guarded([&] {
    const auto& own = capi::required(graph, "graph")->graph;
    capi::require_same_element(capi::required(to, "to")->element,
                               capi::required(from, "from")->element);
    graph->add(from->host ? own.upload(to->bytes, *from->host)
               : to->host ? own.download(*to->host, from->bytes)
                          : own.copy(to->bytes, from->bytes),
               node);
  });
}

cukiln_error* cukiln_graph_add_zero(cukiln_graph* graph, const cukiln_buffer* buffer,
                                    size_t* node) {
  return capi::guarded([&] {
    const auto& own = capi::required(graph, "graph")->graph;
    graph->add(own.zero(capi::required(buffer, "buffer")->bytes), node);
  });
}

cukiln_error* cukiln_graph_continue_after(cukiln_graph* graph, const size_t* nodes, size_t count) {
  return capi::guarded([&] {
    const auto& own = capi::required(graph, "graph")->graph;
    std::vector<cukiln::Graph::Node> list;
    for (size_t i = 0; i < count; ++i)
      list.push_back(graph->node(capi::required(nodes, "nodes")[i]));
    own.continue_after(list);
  });
}

cukiln_error* cukiln_graph_set_argument(cukiln_graph* graph, size_t node, size_t index,
                                        cukiln_argument argument) {
  return capi::guarded([&] {
    capi::required(graph, "graph")
        ->graph.set_argument(graph->node(node), index, capi::argument_from(argument, index));
  });
}

cukiln_error* cukiln_graph_set_launch(cukiln_graph* graph, size_t node,
                                      const cukiln_launch* launch) {
  return capi::guarded([&] {
    capi::required(graph, "graph")->graph.set_launch(graph->node(node), capi::launch_from(launch));
  });
}

cukiln_error* cukiln_graph_set_copy(cukiln_graph* graph, size_t node, const cukiln_buffer* to,
                                    const cukiln_buffer* from) {
  return capi::guarded([&] {
    capi::require_same_element(capi::required(to, "to")->element,
                               capi::required(from, "from")->element);
    if (to->host || from->host)
      capi::refuse_call("a copy can be changed only to one within the device",
                        "change the host buffer's data instead");
    capi::required(graph, "graph")->graph.set_copy(graph->node(node), to->bytes, from->bytes);
  });
}

cukiln_error* cukiln_graph_launch(const cukiln_graph* graph, void* queue) {
  return capi::guarded(
      [&] { capi::required(graph, "graph")->graph.launch(capi::stream_from(queue)); });
}

void cukiln_graph_free(cukiln_graph* graph) {
  delete graph;
}
