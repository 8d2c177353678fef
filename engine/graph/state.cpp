#include "graph/state.hpp"

#include <utility>

#include "device/copies.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

std::atomic<std::uint64_t> graphs_made{0};

}  // namespace

GraphState::GraphState(std::shared_ptr<Device> device)
    : device_(std::move(device)), number_(++graphs_made) {}

CopyStep GraphState::step_for(const Graph::Copy& copy) const {
  using enum Graph::Side;
  const auto& [to, from, size, to_side, from_side] = copy;
  if (!to.device || !from.device) fail_empty("a buffer of the copy");
  for (const auto* side : {&to, &from})
    device_->require_own(device_of(side->owner), "a buffer of the copy");
  if (from_side == zeros) return {to, {}, CopyDirection::on_device};
  if (to_side == host) {
    require_length(from, to.bytes / size, size, "on the host");
    return {to, from, CopyDirection::to_host};
  }
  require_length(to, from.bytes / size, size, from_side == host ? "on the host" : "in the source");
  return {to, from, from_side == host ? CopyDirection::to_device : CopyDirection::on_device};
}

std::size_t GraphState::index_of(Graph::Node node) const {
  if (node.graph == number_ && node.index < steps_.size()) return node.index;
  fail(code::invalid_handle, "the node is not one of this graph's",
       "pass one that this graph returned");
}

Graph::Node GraphState::add(Step::Work work) {
  const std::lock_guard lock(mutex_);
  const std::shared_lock no_swap(device_->swap_lock());
  steps_.emplace_back(*device_, std::move(work), last_);
  last_ = {steps_.size() - 1};
  is_built_ = knows_live_parts_ = false;
  return {number_, last_[0]};
}

void GraphState::continue_after(const std::vector<Graph::Node>& nodes) {
  const std::lock_guard lock(mutex_);
  std::set<std::size_t> indices;
  for (const auto node : nodes) indices.insert(index_of(node));
  last_.assign(indices.begin(), indices.end());
}

void GraphState::change(Graph::Node node, const std::function<bool(Step::Work&)>& edit) {
  // It may hold the last handle of a module, so it goes after the locks.
  std::optional<Step> other;
  const std::lock_guard lock(mutex_);
  auto& step = steps_[index_of(node)];
  auto work = step.work;
  const bool may_stay = edit(work);
  const std::shared_lock no_swap(device_->swap_lock());
  other.emplace(*device_, std::move(work), step.after);
  const bool is_current =
      is_built_ && (swaps_ == device_->swaps() || (live_modules_.empty() && variables_.empty()));
  is_built_ = is_current && may_stay && built_ && other->update_in(*built_, node.index);
  knows_live_parts_ = knows_live_parts_ && step.variables() == other->variables();
  std::swap(step, *other);
}

void GraphState::find_live_parts() {
  live_modules_.clear();
  variables_.clear();
  for (const auto& step : steps_) {
    const auto* launch = std::get_if<LaunchStep>(&step.work);
    if (launch != nullptr && launch->kernel->module.is_live())
      live_modules_.insert(&launch->kernel->module);
    variables_.merge(step.variables());
  }
  knows_live_parts_ = true;
}

void GraphState::build() {
  auto graph = device_->create_graph();
  for (const auto& step : steps_) {
    if (graph && !step.add_to(*graph)) graph.reset();
    if (!graph) step.check();  // Before the first is queued.
  }
  if (graph) graph->finish();
  built_ = std::move(graph);
  is_built_ = true;
}

// The emulator's checks go by streams, so there each step of a graph with branches has its own.
void GraphState::queue_steps(CUstream_st* stream) const {
  bool is_chain = true;
  for (std::size_t i = 1; i < steps_.size(); ++i)
    is_chain = is_chain && !steps_[i].after.empty() && steps_[i].after.back() == i - 1;
  if (is_chain || !device_->info().emulated) {
    for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i].queue(*device_, i, stream);
    return;
  }
  device_->require_own(stream);
  const auto start = device_->record(stream);
  std::vector<std::shared_ptr<CUevent_st>> ends;
  for (const auto& step : steps_) {
    const auto own = device_->create_stream(false);
    device_->wait(own.get(), start.get());
    for (const auto earlier : step.after) device_->wait(own.get(), ends[earlier].get());
    step.queue(*device_, ends.size(), own.get());
    device_->wait(stream, ends.emplace_back(device_->record(own.get())).get());
  }
}

void GraphState::launch(CUstream_st* stream) {
  const std::lock_guard lock(mutex_);
  if (!knows_live_parts_) find_live_parts();
  std::shared_lock no_swap(device_->swap_lock(), std::defer_lock);
  if (!live_modules_.empty() || !variables_.empty()) {
    for (auto* module : live_modules_) module->catch_up(stream);
    for (const auto* variable : variables_) variable->catch_up(stream);
    no_swap.lock();
    if (std::exchange(swaps_, device_->swaps()) != device_->swaps()) is_built_ = false;
  }
  if (!is_built_) build();
  if (!built_ || !built_->launch(stream)) return queue_steps(stream);
  for (const auto* module : live_modules_) {
    if (auto* uses = module->code().module->uses(); uses->is_followed()) uses->note(stream);
  }
  for (const auto* variable : variables_) variable->note_use(stream);
}

}  // namespace cukiln::detail
