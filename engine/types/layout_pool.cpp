#include "types/layout_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Offsets are counted in bits, which must not overflow.
constexpr std::size_t largest_layout = std::size_t{1} << 48;

bool lies_within(const LayoutRecord::Member& member, const LayoutRecord& type, std::size_t size) {
  const auto bits = member.bits > 0 ? member.bits : 8 * type.size;
  return member.offset <= size && member.first_bit < 8 &&
         8 * member.offset + member.first_bit + bits <= 8 * size;
}

bool is_well_formed(const std::vector<LayoutRecord>& records) {
  using enum Layout::Kind;
  std::vector<int> depths;
  for (const auto& record : records) {
    const auto own = depths.size();
    const bool has_element = record.kind == pointer || record.kind == array;
    const bool has_members = record.kind == structure || record.kind == overlay;
    if (static_cast<unsigned>(record.kind) > static_cast<unsigned>(opaque) ||
        record.size > largest_layout || has_element != record.element.has_value() ||
        (!has_members && !record.members.empty()) ||
        (record.kind != unknown && record.kind != array && record.size == 0) ||
        (record.kind == pointer && record.size != 8) ||
        record.element.value_or(0) >= (record.kind == array ? own : records.size()))
      return false;
    int depth = 0;
    if (record.kind == array) {
      const auto element = record.element.value_or(0);
      if (records[element].size == 0 || record.size % records[element].size != 0) return false;
      depth = depths[element];
    }
    std::size_t offset = 0;
    for (const auto& member : record.members) {
      if (member.layout >= own || member.offset < offset ||
          !lies_within(member, records[member.layout], record.size))
        return false;
      offset = member.offset;
      depth = std::max(depth, depths[member.layout]);
    }
    if (depths.emplace_back(depth + 1) > 2 * max_layout_nesting) return false;
  }
  return true;
}

}  // namespace

const Layout& LayoutPool::pointer_to(const Layout& target, bool read_only) const {
  return add({.kind = Layout::Kind::pointer,
              .name = target.name + (read_only ? " const*" : "*"),
              .size = 8,
              .alignment = 8,
              .element = &target,
              .read_only = read_only});
}

const Layout& LayoutPool::array_of(const Layout& element, std::size_t count) const {
  auto name = element.name;
  name.insert(element.kind == Layout::Kind::array ? name.find('[') : name.size(),
              fmt::format("[{}]", count));
  if (element.size == 0 || count > largest_layout / element.size) return add({.name = name});
  return add({.kind = Layout::Kind::array,
              .name = std::move(name),
              .size = count * element.size,
              .alignment = element.alignment,
              .element = &element});
}

std::size_t LayoutTable::place_of(const Layout& layout) {
  const auto place = add(layout);
  while (!pointers_.empty()) {
    const auto* pointer = pointers_.back();
    pointers_.pop_back();
    const auto target = add(*pointer->element);
    records_[places_.at(pointer)].element = target;
  }
  return place;
}

std::size_t LayoutTable::add(const Layout& layout) {
  if (const auto known = places_.find(&layout); known != places_.end()) return known->second;
  LayoutRecord record{layout.kind,   layout.name, layout.size,     layout.alignment,
                      layout.format, {},          layout.read_only};
  if (layout.kind == Layout::Kind::pointer) pointers_.push_back(&layout);
  if (layout.kind == Layout::Kind::array) record.element = add(*layout.element);
  for (const auto& [name, type, offset, first_bit, bits] : layout.members)
    record.members.push_back({name, add(*type), offset, first_bit, bits});
  records_.push_back(std::move(record));
  return places_[&layout] = records_.size() - 1;
}

std::optional<std::vector<SharedLayout>> layouts_of(std::vector<LayoutRecord> records) {
  if (!is_well_formed(records)) return std::nullopt;
  const auto pool = std::make_shared<std::vector<Layout>>(records.size());
  std::vector<SharedLayout> layouts;
  layouts.reserve(records.size());
  for (auto& record : records) {
    auto& layout = (*pool)[layouts.size()];
    layout = {record.kind,
              std::move(record.name),
              record.size,
              record.alignment,
              std::move(record.format),
              record.element ? &(*pool)[*record.element] : nullptr,
              record.read_only};
    for (auto& [name, type, offset, first_bit, bits] : record.members)
      layout.members.push_back({std::move(name), &(*pool)[type], offset, first_bit, bits});
    layouts.emplace_back(pool, &layout);
  }
  return layouts;
}

}  // namespace cukiln::detail
