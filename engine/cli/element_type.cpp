#include "cli/element_type.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cukiln::cli {
namespace {

/// A larger struct is taken as bytes.
constexpr std::size_t most_fields = 1 << 20;

bool add_fields(const Layout& layout, std::size_t offset, const std::string& name,
                ElementType& type) {
  if (layout.kind == Layout::Kind::array) {
    const auto step = layout.element->size;
    if (layout.size / step > most_fields) return false;
    for (std::size_t i = 0; i < layout.size / step; ++i) {
      if (!add_fields(*layout.element, offset + i * step, fmt::format("{}[{}]", name, i), type))
        return false;
    }
    return true;
  }
  if (layout.kind == Layout::Kind::structure) {
    return std::all_of(layout.members.begin(), layout.members.end(), [&](const auto& member) {
      const auto* dot = name.empty() || member.name.empty() ? "" : ".";
      return member.bits == 0 &&
             add_fields(*member.layout, offset + member.offset, name + dot + member.name, type);
    });
  }
  const auto* scalar = scalar_of(layout);
  type.fields.push_back({scalar, offset, layout.kind == Layout::Kind::integer, name});
  return scalar != nullptr && type.fields.size() <= most_fields;
}

}  // namespace

std::optional<ElementType> ElementType::of(const Layout& layout) {
  ElementType type{layout.name, layout.size};
  if (!add_fields(layout, 0, "", type) || type.fields.empty()) return std::nullopt;
  return type;
}

ElementType ElementType::of(const ScalarType& scalar) {
  return {std::string(scalar.name), scalar.type.size, {{&scalar, 0}}};
}

const ScalarType* ElementType::common_scalar() const {
  const auto* first = fields.front().scalar;
  const auto is_alike = [first](const Field& field) { return field.scalar == first; };
  return std::all_of(fields.begin(), fields.end(), is_alike) ? first : nullptr;
}

}  // namespace cukiln::cli
