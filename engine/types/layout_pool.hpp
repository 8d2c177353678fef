#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cukiln/layout.hpp"

namespace cukiln::detail {

/// It keeps the layout's whole pool alive.
using SharedLayout = std::shared_ptr<const Layout>;

/// Structs and arrays may hold each other this deep.
inline constexpr int max_layout_nesting = 256;

/// Owns layouts that point to each other. Copies are the same pool.
class LayoutPool {
 public:
  Layout& add(Layout layout) const { return layouts_->emplace_back(std::move(layout)); }
  const Layout& pointer_to(const Layout& target, bool read_only) const;
  const Layout& array_of(const Layout& element, std::size_t count) const;
  SharedLayout share(const Layout& layout) const { return {layouts_, &layout}; }

 private:
  std::shared_ptr<std::list<Layout>> layouts_ = std::make_shared<std::list<Layout>>();
};

/// A layout as it is stored: it refers to others by their places in a table.
struct LayoutRecord {
  struct Member {
    std::string name{};
    std::size_t layout = 0;
    std::size_t offset = 0;
    unsigned first_bit = 0;
    unsigned bits = 0;

    auto fields() { return std::tie(name, layout, offset, first_bit, bits); }
  };

  Layout::Kind kind = Layout::Kind::unknown;
  std::string name{};
  std::size_t size = 0;
  std::size_t alignment = 0;
  std::string format{};
  std::optional<std::size_t> element{};
  bool read_only = false;
  std::vector<Member> members{};

  auto fields() {
    return std::tie(kind, name, size, alignment, format, element, read_only, members);
  }
};

/// Makes such a table. What a layout holds comes before it; what it points to may be anywhere.
class LayoutTable {
 public:
  /// The layout must outlive the table.
  std::size_t place_of(const Layout& layout);
  const std::vector<LayoutRecord>& records() const { return records_; }

 private:
  std::size_t add(const Layout& layout);

  std::vector<LayoutRecord> records_;
  std::map<const Layout*, std::size_t> places_;
  std::vector<const Layout*> pointers_;  // Whose targets are yet to be added.
};

/// A layout for each record. Nothing if they are not a table that a LayoutTable could have made.
std::optional<std::vector<SharedLayout>> layouts_of(std::vector<LayoutRecord> records);

}  // namespace cukiln::detail
