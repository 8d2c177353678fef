#include "device/checked/launch_history.hpp"

#include <algorithm>

#include "device/bad_access.hpp"
#include "image/blame.hpp"

namespace cukiln::detail {
namespace {

ObjectOffset within_variable(const ptx::BoundedVariable& variable, ObjectOffset place) {
  if (variable.is_dynamic) return in_dynamic_shared_memory(place.size, place.offset);
  place.object = name_variable(variable.space, variable.symbol);
  return place;
}

std::string name_range(const MemoryRange& range, const std::vector<std::string>& arguments) {
  using enum MemoryRange::Kind;
  if (range.kind == variable) return name_variable(".global", range.symbol);
  return name_memory(range.kind == buffer        ? "buffer"
                     : range.kind == host_buffer ? "host buffer"
                     : range.kind == registered  ? "registered range"
                                                 : "block of memory",
                     arguments);
}

}  // namespace

std::uint64_t LaunchHistory::enter(std::vector<PointerArgument> arguments) {
  constexpr std::size_t most_launches = 1 << 14;
  std::vector<std::uint64_t> key;
  for (const auto& [word, range] : arguments)
    key.insert(key.end(), {word.parameter, word.offset, range.low, range.high});
  const std::lock_guard lock(mutex_);
  if (by_arguments_.size() >= most_launches) {
    by_arguments_.clear();
    std::erase_if(by_launch_, [&](const auto& it) { return launches_ - it.first > most_launches; });
  }
  const auto [entry, is_new] = by_arguments_.try_emplace(std::move(key), launches_);
  if (is_new) by_launch_[launches_++] = std::move(arguments);
  return std::uint64_t{number_} << 32 | entry->second;
}

Diagnostic LaunchHistory::explain_bad_access(const ptx::FaultRecord& record,
                                             const RangeList& known) const {
  const auto& bounds = record.bounds;
  BadAccess access{
      .noun = name_access(record.action == ptx::Action::read, record.action == ptx::Action::write),
      .bytes = record.bytes,
      .address = record.address,
      .alignment = record.alignment};
  const auto place_within = [&](std::string object, std::uint64_t low) {
    return ObjectOffset{std::move(object), bounds.high - low,
                        static_cast<std::int64_t>(record.address - low), bounds.low == bounds.high};
  };
  if (bounds.object != ptx::Bounds::by_address) {
    // These addresses have 32 bits, unless they are generic.
    auto place = place_within("the block's shared memory", bounds.low);
    if ((bounds.high | record.address) >> 32 == 0)
      place.offset = static_cast<std::int32_t>(place.offset);
    place.freed = false;
    const auto& variables = image_->checks.value().variables;
    const auto index = bounds.object - ptx::Bounds::first_variable;
    access.near = index < variables.size() ? within_variable(variables[index], place) : place;
  } else if (bounds.high == ptx::open_high || bounds.high == UINT32_MAX) {
    if (record.address < bounds.low || record.address >= bounds.high)
      access.stray = from_null_pointer;
  } else {
    // The lower bound may be that of an earlier object, so the upper one tells which is meant.
    std::optional<MemoryRange> range;
    if (const auto* live = find_range(known, bounds.high - 1); live && live->high == bounds.high)
      range = *live;
    std::vector<std::string> arguments;
    const std::lock_guard lock(mutex_);
    const auto launch = by_launch_.find(static_cast<std::uint32_t>(record.context.launch));
    for (const auto& [word, pointed] :
         launch != by_launch_.end() ? launch->second : std::vector<PointerArgument>{}) {
      if (pointed.high != bounds.high) continue;
      range = pointed;
      arguments.push_back(name_pointer(word.parameter, word.offset,
                                       signature_.parameters[word.parameter].type.size));
    }
    access.near = range ? place_within(name_range(*range, arguments), range->low)
                        : place_within("a buffer", bounds.low);
  }
  return explain_access(access);
}

Diagnostic LaunchHistory::explain(const ptx::FaultRecord& record, const RangeList& known) const {
  const auto text_of = [](const auto& text) {
    return std::string(text.begin(), std::find(text.begin(), text.end(), '\0'));
  };
  auto diagnostic =
      record.action == ptx::Action::assertion
          ? explain_assertion(text_of(record.condition), text_of(record.file), record.bytes)
      : record.action == ptx::Action::trap ? explain_trap()
                                           : explain_bad_access(record, known);
  diagnostic.notes.insert(diagnostic.notes.begin(),
                          name_culprit(signature_.name, record.block, record.thread));
  CallStack stack{record.site};
  stack.insert(stack.end(), record.context.callers.begin(), record.context.callers.end());
  return blame(*image_, stack, std::move(diagnostic));
}

}  // namespace cukiln::detail
