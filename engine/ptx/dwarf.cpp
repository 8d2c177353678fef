#include "ptx/dwarf.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "ptx/dwarf_entries.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail::ptx {
namespace dwarf {
namespace {

class TypeReader {
 public:
  explicit TypeReader(Entries entries) : entries_(std::move(entries)) {}

  DebugTypes read() && {
    for (const auto& [offset, entry] : entries_) {
      if (entry.symbol.empty()) continue;
      const auto name = demangle(entry.symbol);
      if (entry.tag == Tag::subprogram) types_.functions.emplace(name, function(entry));
      if (entry.tag != Tag::variable) continue;
      types_.variables.emplace(name, VariableType{shared(entry), is_const(entry)});
      const auto* type = unqualified(entry);
      const auto* target = type != nullptr ? unqualified(*type) : nullptr;
      if (target != nullptr && target->tag == Tag::subroutine_type)
        types_.functions.emplace(name, function(*target));
    }
    finish_pointers();
    if (!is_valid()) throw Malformed{};
    return std::move(types_);
  }

 private:
  const Entry& at(std::uint64_t offset) const {
    const auto found = entries_.find(offset);
    if (found == entries_.end()) throw Malformed{};
    return found->second;
  }

  /// The type of an entry, past typedefs and qualifiers. Null for void.
  const Entry* unqualified(const Entry& user, bool* has_const = nullptr) const {
    const auto* entry = user.origin && !user.type ? &at(*user.origin) : &user;
    for (int step = 0; entry->type; ++step) {
      if (step > max_layout_nesting) throw Malformed{};
      entry = &at(*entry->type);
      if (entry->tag == Tag::const_type && has_const != nullptr) *has_const = true;
      if (entry->tag != Tag::const_type && entry->tag != Tag::volatile_type &&
          entry->tag != Tag::restrict_type && entry->tag != Tag::type_alias)
        return entry;
    }
    return nullptr;
  }

  bool is_const(const Entry& user) const {
    bool result = false;
    const auto* type = unqualified(user, &result);
    for (int step = 0; step < max_layout_nesting && type != nullptr && type->tag == Tag::array_type;
         ++step)
      type = unqualified(*type, &result);
    return result;
  }

  FunctionType function(const Entry& entry) {
    FunctionType result{shared(entry)};
    for (const auto offset : entry.children) {
      if (const auto& child = at(offset); child.tag == Tag::formal_parameter)
        result.parameters.push_back(shared(child));
    }
    return result;
  }

  SharedLayout shared(const Entry& user) { return types_.pool.share(type_of(user, 0)); }

  const Layout& type_of(const Entry& user, int depth) {
    const auto* entry = unqualified(user);
    if (const auto known = known_.find(entry); known != known_.end()) return *known->second;
    if (depth > max_layout_nesting) throw Malformed{};
    const auto& layout = entry != nullptr ? describe(*entry, depth + 1) : unknown("void");
    known_[entry] = &layout;
    return layout;
  }

  const Layout& unknown(std::string name) const {
    return types_.pool.add({.name = std::move(name)});
  }

  const Layout& describe(const Entry& entry, int depth) {
    switch (entry.tag) {
      case Tag::base_type: return number(entry);
      case Tag::enumeration_type: return enumeration(entry);
      case Tag::array_type: return array(entry, depth);
      case Tag::class_type:
      case Tag::structure_type:
      case Tag::union_type: return record(entry, depth);
      case Tag::pointer_type:
      case Tag::reference_type:
      case Tag::rvalue_reference_type:
        return *pointers_.emplace_back(&types_.pool.add({Layout::Kind::pointer, "", 8, 8}), &entry)
                    .first;
      default: return unknown(entry.tag == Tag::subroutine_type ? "function" : "void");
    }
  }

  /// The encodings are DWARF's DW_ATE_ constants.
  const Layout& number(const Entry& entry) const {
    auto kind = entry.encoding == 2                          ? TypeKind::boolean
                : entry.encoding == 4                        ? TypeKind::floating
                : entry.encoding == 5 || entry.encoding == 6 ? TypeKind::signed_integer
                                                             : TypeKind::unsigned_integer;
    if (entry.name == "char") kind = TypeKind::integer;
    auto name = entry.name;
    if (name.starts_with("**128"))
      name = kind == TypeKind::signed_integer ? "__int128" : "unsigned __int128";
    return layout_of(types_.pool, {kind, entry.size}, std::move(name));
  }

  /// NVRTC does not give the underlying type, and so not its sign.
  const Layout& enumeration(const Entry& entry) const {
    auto name = demangle(entry.name);
    const bool is_byte = name.ends_with("::byte") && contains(name, "std::");
    return layout_of(types_.pool, {is_byte ? TypeKind::unknown : TypeKind::integer, entry.size},
                     std::move(name));
  }

  const Layout& array(const Entry& entry, int depth) {
    const auto* layout = &type_of(entry, depth);
    if (entry.children.size() > max_layout_nesting) throw Malformed{};
    for (auto child = entry.children.rbegin(); child != entry.children.rend(); ++child)
      layout = &types_.pool.array_of(*layout, at(*child).count);
    return *layout;
  }

  const Layout& record(const Entry& entry, int depth) {
    if (entry.size == 0) return unknown(entry.name);
    if (const auto* known = number_class(types_.pool, entry.name, entry.size)) return *known;
    Layout layout{entry.tag == Tag::union_type ? Layout::Kind::overlay : Layout::Kind::structure,
                  entry.name, entry.size};
    // The compiler numbers the types that have no name.
    if (layout.name.starts_with("__C")) layout.name = "(unnamed)";
    for (const auto offset : entry.children) {
      const auto& child = at(offset);
      const bool is_member = child.tag == Tag::member || child.tag == Tag::inheritance;
      if (!is_member || (!child.offset && child.bits == 0) ||
          child.name.starts_with("__nv_no_debug"))
        continue;
      const auto found = member(child, depth);
      const bool is_padding = child.name.empty() && found.layout->kind < Layout::Kind::pointer;
      if (is_padding || found.layout->size == 0) continue;
      // A base class may be given with more than it takes up.
      if (found.bits == 0 && found.offset + found.layout->size > entry.size)
        return types_.pool.add({Layout::Kind::opaque, layout.name, entry.size});
      layout.members.push_back(found);
    }
    std::stable_sort(layout.members.begin(), layout.members.end(),
                     [](const auto& a, const auto& b) {
                       return std::pair(a.offset, a.first_bit) < std::pair(b.offset, b.first_bit);
                     });
    return types_.pool.add(std::move(layout));
  }

  Layout::Member member(const Entry& entry, int depth) {
    auto bit = 8 * entry.offset.value_or(0) + entry.bit_offset;
    if (entry.bits_above) bit += 8 * entry.size - *entry.bits_above - entry.bits;
    const bool is_base = entry.name.starts_with("__b_") || entry.name.starts_with("__v_");
    return {is_base ? "" : entry.name, &type_of(entry, depth), bit / 8,
            static_cast<unsigned>(bit % 8), static_cast<unsigned>(entry.bits)};
  }

  /// Targets come last, as a struct may point to itself.
  void finish_pointers() {
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      const auto [pointer, entry] = pointers_[i];
      pointer->element = &type_of(*entry, 0);
      pointer->read_only = is_const(*entry);
    }
    for (const auto& [pointer, entry] : pointers_) {
      std::string stars;
      const Layout* target = pointer;
      for (int level = 0; target->kind == Layout::Kind::pointer && level < 8; ++level) {
        stars.insert(0, target->read_only ? " const*" : "*");
        target = target->element;
      }
      pointer->name = (target->kind == Layout::Kind::pointer ? "..." : target->name) + stars;
    }
  }

  /// What is stored must be readable again.
  bool is_valid() const {
    LayoutTable table;
    for (const auto& [entry, layout] : known_) table.place_of(*layout);
    return layouts_of(table.records()).has_value();
  }

  const Entries entries_;
  DebugTypes types_;
  std::map<const Entry*, const Layout*> known_;
  std::vector<std::pair<Layout*, const Entry*>> pointers_;
};

}  // namespace
}  // namespace dwarf

std::optional<DebugTypes> read_debug_types(std::string_view text) {
  try {
    return dwarf::TypeReader(dwarf::read_entries(text)).read();
  } catch (const dwarf::Malformed&) {
    return std::nullopt;
  }
}

}  // namespace cukiln::detail::ptx
