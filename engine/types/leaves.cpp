#include "types/leaves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cukiln::detail {
namespace {

std::uint64_t begin_of(const Layout::Member& member) {
  return 8 * member.offset + member.first_bit;
}

std::uint64_t end_of(const Layout::Member& member) {
  return begin_of(member) + (member.bits > 0 ? member.bits : 8 * member.layout->size);
}

/// The member that has the bit, or else null. `limit` is lowered to where the next one begins, as a
/// member may lie in the padding at the end of a base class.
const Layout::Member* member_at(const Layout& layout, std::uint64_t bit, std::uint64_t& limit) {
  const Layout::Member* found = nullptr;
  for (const auto& member : layout.members) {
    if (member.layout->kind == Layout::Kind::structure && member.layout->members.empty()) continue;
    if (begin_of(member) > bit) {
      limit = std::min(limit, begin_of(member));
      break;
    }
    found = bit < end_of(member) ? &member : nullptr;
  }
  return found;
}

void visit_runs(const Layout& layout, std::size_t offset,
                const std::function<void(const LeafRun&)>& visit) {
  const auto& element = without_extents(layout);
  if (element.size == 0) return;
  const auto count = layout.size / element.size;
  if (element.kind != Layout::Kind::structure) return visit({&element, offset, count});
  for (std::size_t i = 0; i < count && !element.members.empty(); ++i, offset += element.size) {
    for (const auto& member : element.members) {
      if (member.bits == 0) {
        visit_runs(*member.layout, offset + member.offset, visit);
      } else {
        visit({member.layout, offset + member.offset, 1, member.first_bit, member.bits});
      }
    }
  }
}

template <class Predicate>
bool holds(const Layout& layout, const Predicate& is_wanted, std::set<const Layout*>& seen) {
  const auto& element = without_extents(layout);
  if (!seen.insert(&layout).second) return false;
  return is_wanted(layout, element) ||
         std::any_of(element.members.begin(), element.members.end(),
                     [&](const auto& member) { return holds(*member.layout, is_wanted, seen); });
}

}  // namespace

Leaf leaf_at(const Layout& layout, std::uint64_t bit, std::string* path) {
  Leaf leaf{&layout, 0, 8 * layout.size};
  if (bit >= leaf.end) return {nullptr, bit, UINT64_MAX};
  for (;;) {
    const auto& outer = *leaf.layout;
    if (outer.kind == Layout::Kind::array) {
      const std::uint64_t stride = 8 * outer.element->size;
      const auto index = (bit - leaf.begin) / stride;
      leaf.arrays.push_back({leaf.begin, leaf.end, stride});
      leaf.layout = outer.element;
      leaf.parent = nullptr;
      leaf.begin += index * stride;
      leaf.end = std::min(leaf.end, leaf.begin + stride);
      if (path != nullptr) *path += fmt::format("[{}]", index);
      continue;
    }
    if (outer.kind != Layout::Kind::structure) break;
    auto limit = leaf.end - leaf.begin;
    const auto* member = member_at(outer, bit - leaf.begin, limit);
    leaf.end = leaf.begin + (member != nullptr ? std::min(limit, end_of(*member)) : limit);
    leaf.begin = member != nullptr ? leaf.begin + begin_of(*member) : bit;
    leaf.layout = member != nullptr ? member->layout : nullptr;
    leaf.parent = &outer;
    if (member == nullptr) return leaf;
    if (path != nullptr && !member->name.empty())
      *path += (path->empty() || path->ends_with("->") ? "" : ".") + member->name;
  }
  if (leaf.layout->kind != Layout::Kind::boolean) return leaf;
  if (bit == leaf.begin) {
    leaf.end = bit + 1;
  } else {
    leaf.layout = nullptr;
  }
  return leaf;
}

void for_each_run(const Layout& layout, const std::function<void(const LeafRun&)>& visit) {
  visit_runs(layout, 0, visit);
}

bool may_be_address(const Layout& leaf, std::size_t bytes) {
  using enum Layout::Kind;
  if (leaf.kind == pointer) return true;
  if (leaf.kind == unsigned_integer || leaf.kind == signed_integer || leaf.kind == integer)
    return leaf.size == 8;
  return is_unseen(leaf) && (bytes >= 8 || leaf.size == 0);
}

bool holds_pointer(const Layout& layout) {
  std::set<const Layout*> seen;
  return holds(
      layout,
      [](const Layout&, const Layout& element) { return element.kind == Layout::Kind::pointer; },
      seen);
}

bool may_hold_address(const Layout& layout) {
  std::set<const Layout*> seen;
  return holds(
      layout,
      [](const Layout& whole, const Layout& element) {
        return may_be_address(element, whole.size);
      },
      seen);
}

}  // namespace cukiln::detail
