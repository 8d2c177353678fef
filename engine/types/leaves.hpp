#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cukiln/layout.hpp"

/// A layout as the flat sequence of what it holds: numbers, pointers, and parts that cannot be seen
/// into.
namespace cukiln::detail {

inline const Layout& without_extents(const Layout& layout) {
  const auto* element = &layout;
  while (element->kind == Layout::Kind::array) element = element->element;
  return *element;
}

/// On the device, it is a class.
inline bool is_narrow_float(const Layout& layout) {
  return layout.kind == Layout::Kind::floating && layout.size < 4;
}

/// Whether nothing tells which numbers its bytes are.
inline bool is_unseen(const Layout& layout) {
  using enum Layout::Kind;
  return layout.kind == unknown || layout.kind == opaque || layout.kind == overlay;
}

/// Places count bits from the start of the whole.
struct Leaf {
  struct Array {
    std::uint64_t begin;
    std::uint64_t end;
    std::uint64_t stride;
  };

  const Layout* layout = nullptr;  ///< Null for padding.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  const Layout* parent = nullptr;  ///< The struct that has it as a member.
  std::vector<Array> arrays{};     ///< Those that it lies in.
};

/// What lies at a bit, which may be past the end. A bool is its lowest bit and then padding, so
/// that it is the same as a bit-field or not. `path` gets the way there: "cells[3].mass".
Leaf leaf_at(const Layout& layout, std::uint64_t bit, std::string* path = nullptr);

/// `count` leaves of one layout, side by side.
struct LeafRun {
  const Layout* layout;
  std::size_t offset;
  std::size_t count;
  unsigned first_bit = 0;  ///< As in Layout::Member.
  unsigned bits = 0;
};

/// In the order of their offsets.
void for_each_run(const Layout& layout, const std::function<void(const LeafRun&)>& visit);

/// Whether so many bytes of such leaves are pointers, or could hide some.
bool may_be_address(const Layout& leaf, std::size_t bytes);
bool holds_pointer(const Layout& layout);
bool may_hold_address(const Layout& layout);

}  // namespace cukiln::detail
