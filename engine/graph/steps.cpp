#include "graph/steps.hpp"

#include "device/arguments.hpp"
#include "device/copies.hpp"

namespace cukiln::detail {
namespace {

void* place_of(const Memory& memory) {
  return present_address(memory.owner, memory.address);
}

bool has_nothing_to_copy(const CopyStep& copy) {
  return copy.to.bytes == 0 || place_of(copy.to) == place_of(copy.from);
}

}  // namespace

LaunchStep::Bound::Bound(const LaunchStep& step, const Launch& given) : launch(given) {
  data.reserve(step.arguments.size());
  for (const auto& argument : step.arguments)
    values.push_back(data.emplace_back(ArgumentAccess::data_of(argument)).value());
  prepared = prepare_launch(*step.kernel, launch, data);
}

KeptMemory::~KeptMemory() {
  for (const auto& uses : uses_) uses->lose_track();
}

void KeptMemory::add(Device& device, const Memory& memory) {
  if (memory.uses) uses_.push_back(memory.uses);
  if (memory.bytes > 0 && !memory.owner.moves)
    device.own_buffers().add_owners_of(reinterpret_cast<std::uintptr_t>(memory.address), owners_);
}

void KeptMemory::add(Device& device, const Argument& argument) {
  const auto& data = ArgumentAccess::data_of(argument);
  if (data.role == ArgumentData::Role::buffer || data.role == ArgumentData::Role::tensor_map)
    return add(device, MemoryAccess::of(ArgumentAccess::memory_of(argument)));
  for_each_address(
      data, [&](std::uint64_t address) { device.own_buffers().add_owners_of(address, owners_); });
}

Step::Step(Device& device, Work recorded, std::vector<std::size_t> earlier)
    : work(std::move(recorded)), after(std::move(earlier)) {
  if (const auto* launch = std::get_if<LaunchStep>(&work)) {
    check();
    for (const auto& argument : launch->arguments) kept->add(device, argument);
    return;
  }
  const auto& copy = std::get<CopyStep>(work);
  if (copy.from.device && !has_nothing_to_copy(copy))
    require_apart(place_of(copy.to), place_of(copy.from), copy.to.bytes);
  kept->add(device, copy.to);
  kept->add(device, copy.from);
}

void Step::check() const {
  if (const auto* step = std::get_if<LaunchStep>(&work))
    static_cast<void>(LaunchStep::Bound(*step, step->launch));
}

void Step::queue(Device& device, std::size_t index, CUstream_st* stream) const {
  if (const auto* step = std::get_if<LaunchStep>(&work)) {
    auto launch = step->launch;
    launch.stream = stream;
    launch.dependent = launch.dependent && after.size() == 1 && after[0] + 1 == index;
    LaunchStep::Bound bound(*step, launch);
    return bound.prepared.queue(bound.values.data());
  }
  const auto& copy = std::get<CopyStep>(work);
  if (has_nothing_to_copy(copy)) return;
  const auto& [to, from, direction] = copy;
  from.device ? device.copy(place_of(to), place_of(from), to.bytes, direction, stream)
              : device.zero(place_of(to), to.bytes, stream);
  for (const auto* side : {&to, &from}) {
    if (side->uses) side->uses->note(stream);
    if (const auto* variable = MovingMemory::of(side->owner)) variable->note_use(stream);
  }
}

std::set<const MovingMemory*> Step::variables() const {
  std::set<const MovingMemory*> found;
  const auto add = [&found](DeviceTag owner) {
    if (owner.moves) found.insert(MovingMemory::of(owner));
  };
  if (const auto* copy = std::get_if<CopyStep>(&work)) {
    add(copy->to.owner);
    add(copy->from.owner);
  } else {
    for (const auto& argument : std::get<LaunchStep>(work).arguments)
      add(ArgumentAccess::data_of(argument).owner);
  }
  return found;
}

bool Step::add_to(DeviceGraph& graph) const {
  if (const auto* step = std::get_if<LaunchStep>(&work)) {
    LaunchStep::Bound bound(*step, step->launch);
    auto* function = bound.prepared.function;
    if (function != nullptr && !function->joins_graphs()) return false;
    function != nullptr
        ? graph.add_launch(*function, bound.prepared.shape, bound.values.data(), after)
        : graph.add_nothing(after);
    return true;
  }
  const auto& copy = std::get<CopyStep>(work);
  has_nothing_to_copy(copy)
      ? graph.add_nothing(after)
      : graph.add_copy(place_of(copy.to), place_of(copy.from), copy.to.bytes, after);
  return true;
}

bool Step::update_in(DeviceGraph& graph, std::size_t index) const {
  const auto* step = std::get_if<LaunchStep>(&work);
  if (step == nullptr) return false;
  LaunchStep::Bound bound(*step, step->launch);
  auto* function = bound.prepared.function;
  return function != nullptr &&
         graph.update_launch(index, *function, bound.prepared.shape, bound.values.data());
}

}  // namespace cukiln::detail
