#include "tune/reach.hpp"

#include <algorithm>
#include <cstring>

#include "core/engine_parts.hpp"
#include "platform/host_memory.hpp"
#include "ptx/symbols.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

std::uint64_t address_of(const View<std::byte>& memory) {
  return reinterpret_cast<std::uintptr_t>(memory.data());
}

/// Small numbers are no addresses, and neither is the pattern in the emulator's new memory.
bool looks_like_address(std::uint64_t word) {
  return word >> 16 != 0 && word != 0xCDCD'CDCD'CDCD'CDCD;
}

/// The words of a type that may be addresses. Each has its pointer's layout, or else null.
std::vector<std::pair<std::size_t, const Layout*>> address_slots(const Layout& layout) {
  std::vector<std::pair<std::size_t, const Layout*>> slots;
  if (layout.size < 8) return {{0, nullptr}};
  for_each_run(layout, [&slots](const LeafRun& run) {
    const auto end = run.offset + run.count * run.layout->size;
    if (run.bits > 0 || !may_be_address(*run.layout, end - run.offset)) return;
    const bool is_pointer = run.layout->kind == Layout::Kind::pointer;
    for (auto at = is_pointer ? run.offset : (run.offset + 7) / 8 * 8; at + 8 <= end; at += 8)
      slots.emplace_back(at, is_pointer ? run.layout : nullptr);
  });
  return slots;
}

/// Memory without a type is searched a word at a time.
bool is_worth_searching(const Layout& element) {
  return element.kind == Layout::Kind::unknown || may_hold_address(element);
}

}  // namespace

Reach::Reach(const Engine& engine, const TuneOptions& options)
    : engine_(engine), options_(options), device_(EngineParts::of(engine).device) {}

Region& Reach::region_of(const View<std::byte>& memory, const std::string& name) {
  auto& region = by_extent_[{address_of(memory), memory.size()}];
  if (region == nullptr) region = &regions_.emplace_back(Region{name, address_of(memory), memory});
  return *region;
}

void Reach::add_arguments(const std::vector<TypedArgument>& arguments) {
  own_ = device_->own_buffers().list();
  const auto list = [this](const TypedArgument& buffer, const std::string& name, bool is_compared) {
    if (buffer.memory.empty()) return;
    auto& region = *listed_.emplace_back(&region_of(buffer.memory, name));
    enter(region, 0, buffer.layout, !buffer.read_only, is_compared);
  };
  for (const auto* buffers : {&options_.other_buffers, &options_.scratch_buffers}) {
    const bool is_compared = buffers == &options_.other_buffers;
    for (std::size_t i = 0; i < buffers->size(); ++i) {
      list(typed((*buffers)[i], nullptr),
           fmt::format("{}_buffers[{}]", is_compared ? "other" : "scratch", i), is_compared);
    }
  }
  const auto is_compared = [this](std::size_t i) {
    return std::count(options_.scratch.begin(), options_.scratch.end(), i) == 0;
  };
  for (std::size_t i = 0; i < arguments.size(); ++i)
    list(arguments[i], fmt::format("argument {}", i), is_compared(i));

  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& argument = arguments[i];
    const auto name = fmt::format("argument {}", i);
    const auto role = argument.data.role;
    if (role == ArgumentData::Role::surface) {
      fail(code::invalid_argument,
           name +
               " is a surface, so what the kernel writes there could be neither checked nor undone",
           "tune a kernel that writes to a buffer");
    }
    if (role == ArgumentData::Role::buffer || role == ArgumentData::Role::tensor_map ||
        role == ArgumentData::Role::texture)
      continue;
    if (!argument.is_address) {
      search(argument.bytes(), argument.layout, name, is_compared(i), false);
    } else if (auto* region = listed_region_at(argument.data.bits)) {
      enter(*region, argument.data.bits - region->start, argument.layout, !argument.read_only,
            is_compared(i));
    } else if (argument.data.bits != 0 &&
               (!argument.read_only || holds_pointer(*argument.layout))) {
      fail(code::invalid_argument,
           name +
               " is a raw pointer, so what the kernel writes there could be neither checked nor "
               "undone",
           "pass engine.view(pointer, count), or make the parameter a pointer to const");
    }
  }
  finish_scans();
}

void Reach::add_variable(const View<std::byte>& memory) {
  variables_[address_of(memory)] = memory.size();
}

void Reach::add_value(std::span<const std::byte> bytes, const SharedLayout& layout,
                      const std::string& name, bool is_compared) {
  own_ = device_->own_buffers().list();
  search(bytes, layout, name, is_compared, false);
  finish_scans();
}

Region* Reach::listed_region_at(std::uint64_t address) {
  const auto found = std::find_if(listed_.begin(), listed_.end(), [address](const Region* region) {
    return address - region->start < region->memory.size();
  });
  return found != listed_.end() ? *found : nullptr;
}

Region* Reach::region_at(std::uint64_t address, const std::function<std::string()>& name) {
  const auto next =
      std::upper_bound(own_.begin(), own_.end(), address,
                       [](std::uint64_t value, const auto& own) { return value < own.start; });
  if (next == own_.begin() || address - next[-1].start >= next[-1].bytes)
    return listed_region_at(address);
  const auto& [start, bytes, owner] = next[-1];
  if (const auto known = by_extent_.find({start, bytes}); known != by_extent_.end())
    return known->second;
  auto& region = region_of(engine_.view(std::bit_cast<std::byte*>(start), bytes), name());
  region.owner = owner;
  return &region;
}

void Reach::enter(Region& region, std::size_t offset, const SharedLayout& element, bool is_writable,
                  bool is_compared) {
  constexpr std::size_t most_parts = 4096;  // Beyond that, only a change of type is recorded.
  region.is_writable |= is_writable;
  region.is_compared |= is_writable && is_compared;
  auto& elements = region.elements;
  const auto after = elements.upper_bound(offset);
  if (elements.size() < most_parts || after == elements.begin() ||
      std::prev(after)->second->name != element->name) {
    auto& known = elements[offset];
    if (!known || (is_unseen(without_extents(*known)) && element->kind != Layout::Kind::unknown))
      known = element;
  }
  if (!is_worth_searching(without_extents(*element))) return;
  auto& searched = searched_[{&region, element->name}];
  searched.resize(region.memory.size());
  if (!searched[offset]) scans_.push_back({&region, offset, element, is_compared});
}

/// Each goes on to the end of its region, or to where a pointer of another type leads.
void Reach::finish_scans() {
  std::map<const Region*, Bytes> contents;
  for (; !scans_.empty(); scans_.pop_front()) {
    const auto [region, offset, whole, is_compared] = scans_.front();
    const SharedLayout element(whole, &without_extents(*whole));
    const auto other =
        std::find_if(region->elements.upper_bound(offset), region->elements.end(),
                     [&name = whole->name](const auto& part) { return part.second->name != name; });
    const auto limit = other != region->elements.end() ? other->first : region->memory.size();
    const auto stride = std::max<std::size_t>(element->size, 8);
    auto& searched = searched_[{region, whole->name}];
    auto end = offset;
    for (; end + stride <= limit && !searched[end]; end += stride) searched[end] = true;
    if (end == offset) continue;
    auto& content = contents[region];
    if (content.empty()) content = region->memory.download();
    search(std::span(content).subspan(offset, end - offset), element, region->name, is_compared,
           true);
  }
}

void Reach::search(std::span<const std::byte> bytes, const SharedLayout& layout,
                   const std::string& holder, bool is_compared, bool is_in_buffer) {
  const auto slots = address_slots(*layout);
  const auto stride = std::max<std::size_t>(layout->size, 8);
  for (std::size_t start = 0; start + stride <= bytes.size() && !slots.empty(); start += stride) {
    for (const auto& [offset, pointer] : slots) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[start + offset], sizeof word);
      if (!looks_like_address(word)) continue;
      follow(word, pointer != nullptr ? SharedLayout(layout, pointer) : nullptr,
             {holder, *layout, offset, is_compared, is_in_buffer});
    }
  }
}

void Reach::follow(std::uint64_t address, const SharedLayout& pointer,
                   const PointerOrigin& origin) {
  const auto where = [&origin] {
    std::string member;
    leaf_at(origin.layout, 8 * origin.offset, &member);
    return member.empty() ? "a pointer in " + origin.holder
                          : fmt::format("'{}' of {}", member, origin.holder);
  };
  const auto name = [&] { return "the buffer behind " + where(); };
  if (auto* region = region_at(address, name)) {
    return enter(*region, address - region->start,
                 pointer ? SharedLayout(pointer, pointer->element) : layout_of_bytes(0),
                 !pointer || !pointer->read_only, origin.is_compared);
  }
  if (!needs_following(address, pointer.get(), origin)) return;
  // It may be the end of a buffer, which the kernel then reads backwards.
  if (auto* region = region_at(address - 1, name)) {
    region->is_writable = true;
    region->is_compared |= origin.is_compared;
    return;
  }
  fail(code::invalid_argument,
       fmt::format(
           "{} leads to memory that is not the engine's, so what the kernel writes there could "
           "be neither checked nor undone",
           where()),
       "list that memory in other_buffers, as engine.view(pointer, count); or make the pointer one "
       "to const, or null");
}

/// For an address that is in no buffer. Without `pointer`, it may just be a number.
bool Reach::needs_following(std::uint64_t address, const Layout* pointer,
                            const PointerOrigin& origin) {
  if (const auto next = variables_.upper_bound(address);
      next != variables_.begin() && address - std::prev(next)->first <= std::prev(next)->second)
    return false;
  if (pointer == nullptr) {
    if (origin.is_in_buffer && questions_left_ == 0) return false;
    questions_left_ -= origin.is_in_buffer ? 1 : 0;
    return device_->allocation_at(address).has_value();
  }
  const auto& target = *pointer->element;
  if (target.name == "function" || (pointer->read_only && !holds_pointer(target))) return false;
  if (device_->allocation_at(address)) return true;
  if (is_host_memory(address)) return device_->reaches_host_memory();
  return !origin.is_in_buffer || (!device_->info().emulated && address >> 56 == 0);
}

}  // namespace cukiln::detail
