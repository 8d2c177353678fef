#include "cukiln/graph.hpp"

#include <utility>

#include "device/launch_attributes.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "graph/state.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

template <class Kind>
Kind& work_as(detail::Step::Work& work) {
  if (auto* found = std::get_if<Kind>(&work)) return *found;
  const bool is_launch = std::holds_alternative<detail::LaunchStep>(work);
  detail::fail(detail::code::invalid_argument,
               is_launch ? "the node is a launch, not a copy" : "the node is a copy, not a launch",
               is_launch ? "change it with set_argument or set_launch" : "change it with set_copy");
}

const Launch& without_stream(const Launch& launch) {
  if (launch.stream.handle() == nullptr) return launch;
  detail::fail(
      detail::code::invalid_launch, "a launch in a graph has no stream of its own",
      "give the stream to Graph::launch, and use continue_after for work that may overlap");
}

bool is_plain(const Launch& launch) {
  return !launch.cooperative && !launch.cluster.given && !detail::has_attributes(launch);
}

}  // namespace

Graph::Node Graph::add_launch(const Kernel& kernel, const Launch& launch,
                              std::span<const Argument> arguments) const {
  auto& state = detail::require(state_, "the graph");
  state.device().require_own(detail::require(kernel.state_, "the kernel").device->tag(),
                             "the kernel");
  return state.add(detail::LaunchStep{kernel.state_, without_stream(launch),
                                      std::vector<Argument>(arguments.begin(), arguments.end())});
}

Graph::Node Graph::add_copy(const Copy& copy) const {
  auto& state = detail::require(state_, "the graph");
  return state.add(state.step_for(copy));
}

void Graph::continue_after(const std::vector<Node>& nodes) const {
  detail::require(state_, "the graph").continue_after(nodes);
}

void Graph::set_argument(Node node, std::size_t index, const Argument& argument) const {
  detail::require(state_, "the graph").change(node, [&](detail::Step::Work& work) {
    auto& arguments = work_as<detail::LaunchStep>(work).arguments;
    if (index >= arguments.size()) {
      detail::fail(detail::code::invalid_argument,
                   fmt::format("the launch has {}, and no argument {}",
                               detail::counted(arguments.size(), "argument"), index),
                   "count them from 0");
    }
    arguments[index] = argument;
    return true;
  });
}

void Graph::set_launch(Node node, const Launch& launch) const {
  detail::require(state_, "the graph").change(node, [&](detail::Step::Work& work) {
    const auto before =
        std::exchange(work_as<detail::LaunchStep>(work).launch, without_stream(launch));
    return is_plain(before) && is_plain(launch);
  });
}

void Graph::replace_copy(Node node, const Copy& copy) const {
  detail::require(state_, "the graph").change(node, [&](detail::Step::Work& work) {
    work_as<detail::CopyStep>(work) = state_->step_for(copy);
    return false;
  });
}

void Graph::launch(StreamRef stream) const {
  auto& state = detail::require(state_, "the graph");
  state.launch(state.device().handle_of(stream));
}

}  // namespace cukiln::inline CUKILN_RELEASE
