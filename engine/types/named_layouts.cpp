#include "types/named_layouts.hpp"

#include <algorithm>
#include <array>

#include "cukiln/host_type.hpp"
#include "diagnostics/text.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

struct BuiltinType {
  std::string_view name;    // As the demangler spells it.
  std::string_view vector;  // The stem of CUDA's vectors of it.
  Type type;
};

constexpr auto builtin_types = std::to_array<BuiltinType>({
    {"void", "", {}},
    {"bool", "", {TypeKind::boolean, 1}},
    {"char", "", {TypeKind::integer, 1}},
    {"signed char", "char", {TypeKind::signed_integer, 1}},
    {"short", "short", {TypeKind::signed_integer, 2}},
    {"int", "int", {TypeKind::signed_integer, 4}},
    {"long", "long", {TypeKind::signed_integer, 8}},
    {"long long", "longlong", {TypeKind::signed_integer, 8}},
    {"unsigned char", "uchar", {TypeKind::unsigned_integer, 1}},
    {"unsigned short", "ushort", {TypeKind::unsigned_integer, 2}},
    {"unsigned int", "uint", {TypeKind::unsigned_integer, 4}},
    {"unsigned long", "ulong", {TypeKind::unsigned_integer, 8}},
    {"unsigned long long", "ulonglong", {TypeKind::unsigned_integer, 8}},
    {"float", "float", {TypeKind::floating, 4}},
    {"double", "double", {TypeKind::floating, 8}},
});

/// A floating-point format that C++ has no standard type for.
struct NarrowType {
  std::string_view format;
  std::size_t size;
  std::string_view names;  // CUDA's comes first. Without their namespaces.
  std::string_view pairs;
  std::string_view quads;
};

constexpr auto narrow_types = std::to_array<NarrowType>({
    {"f16", 2, "__half __half_raw _Float16 __fp16 half Half half_t float16", "__half2 __half2_raw",
     ""},
    {"bf16", 2, "__nv_bfloat16 __nv_bfloat16_raw __bf16 bfloat16 BFloat16 bfloat16_t",
     "__nv_bfloat162 __nv_bfloat162_raw", ""},
    {"e4m3", 1, "__nv_fp8_e4m3 float8_e4m3 Float8_e4m3fn float_e4m3_t", "__nv_fp8x2_e4m3",
     "__nv_fp8x4_e4m3"},
    {"e5m2", 1, "__nv_fp8_e5m2 float8_e5m2 Float8_e5m2 float_e5m2_t", "__nv_fp8x2_e5m2",
     "__nv_fp8x4_e5m2"},
    {"e8m0", 1, "__nv_fp8_e8m0", "__nv_fp8x2_e8m0", "__nv_fp8x4_e8m0"},
    {"e2m3", 1, "__nv_fp6_e2m3", "__nv_fp6x2_e2m3", "__nv_fp6x4_e2m3"},
    {"e3m2", 1, "__nv_fp6_e3m2", "__nv_fp6x2_e3m2", "__nv_fp6x4_e3m2"},
    {"e2m1", 1, "__nv_fp4_e2m1", "", ""},
    {"e2m1x2", 1, "__nv_fp4x2_e2m1", "__nv_fp4x4_e2m1", ""},
});

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Returns whether it was const.
bool remove_qualifiers(std::string_view& name) {
  remove_suffix(name, " restrict");
  remove_suffix(name, " volatile");
  return remove_suffix(name, " const");
}

const Layout& vector_of(const LayoutPool& pool, std::string_view name, const Layout& lane,
                        std::size_t lanes, std::size_t alignment) {
  Layout vector{Layout::Kind::structure, std::string(name), lanes * lane.size, alignment};
  for (std::size_t i = 0; i < lanes; ++i)
    vector.members.push_back({std::string(1, "xyzw"[i]), &lane, i * lane.size});
  return pool.add(std::move(vector));
}

const Layout* narrow_type_named(const LayoutPool& pool, std::string_view name) {
  const auto last = name.substr(name.rfind(':') + 1);
  if (last.empty() || contains(last, " ")) return nullptr;
  for (const auto& [format, size, names, pairs, quads] : narrow_types) {
    const std::size_t lanes = is_listed(last, names)   ? 1
                              : is_listed(last, pairs) ? 2
                              : is_listed(last, quads) ? 4
                                                       : 0;
    if (lanes == 0) continue;
    const auto lane_name = lanes == 1 ? name : names.substr(0, names.find(' '));
    const auto& lane =
        pool.add({Layout::Kind::floating, std::string(lane_name), size, size, std::string(format)});
    return lanes == 1 ? &lane : &vector_of(pool, name, lane, lanes, lanes * size);
  }
  return nullptr;
}

const Layout* builtin_named(const LayoutPool& pool, std::string_view name) {
  auto stem = name == "dim3" ? "uint3" : name;
  const bool is_wide = remove_suffix(stem, "_32a");
  if (!is_wide) remove_suffix(stem, "_16a");
  const std::size_t lanes = stem.empty() ? 0 : stem.back() - '0';
  const bool is_vector = lanes >= 1 && lanes <= 4 && stem.size() > 1;
  if (is_vector) stem.remove_suffix(1);
  for (const auto& builtin : builtin_types) {
    if (is_vector ? builtin.vector != stem : builtin.name != name) continue;
    const auto& lane = layout_of(pool, builtin.type, std::string(builtin.name));
    if (!is_vector) return &lane;
    const auto alignment =
        lanes == 3 ? lane.size : std::min<std::size_t>(lanes * lane.size, is_wide ? 32 : 16);
    return &vector_of(pool, name, lane, lanes, alignment);
  }
  return nullptr;
}

}  // namespace

const Layout* number_class(const LayoutPool& pool, std::string_view name, std::size_t size) {
  const auto* layout = name == "dim3" ? builtin_named(pool, name) : narrow_type_named(pool, name);
  if (size == 16 && contains(name, "__int128") && !contains(name, "<")) {
    return &layout_of(
        pool,
        {contains(name, "unsigned") ? TypeKind::unsigned_integer : TypeKind::signed_integer, 16},
        std::string(name));
  }
  return layout != nullptr && layout->size == size ? layout : nullptr;
}

const Layout* layout_named(const LayoutPool& pool, std::string_view name) {
  std::vector<bool> levels;  // For each '*', from the last: whether it points to const.
  remove_qualifiers(name);
  while (remove_suffix(name, "*")) levels.push_back(remove_qualifiers(name));
  const auto* layout = builtin_named(pool, name);
  if (layout == nullptr && name.starts_with("__")) layout = narrow_type_named(pool, name);
  for (auto level = levels.rbegin(); layout != nullptr && level != levels.rend(); ++level)
    layout = &pool.pointer_to(*layout, *level);
  return layout;
}

const Layout& layout_of(const LayoutPool& pool, Type type, std::string name) {
  Layout layout{type.size > 0 ? layout_kind(type.kind) : Layout::Kind::unknown, std::move(name),
                type.size};
  if (layout.kind != Layout::Kind::opaque && layout.kind != Layout::Kind::unknown)
    layout.alignment = type.size;
  if (layout.kind == Layout::Kind::floating) layout.format = "f" + std::to_string(8 * type.size);
  if (layout.kind == Layout::Kind::pointer) layout.element = &pool.add({.name = "void"});
  return pool.add(std::move(layout));
}

SharedLayout layout_of(const Parameter& parameter, std::size_t alignment) {
  const LayoutPool pool;
  const bool is_pointer = parameter.type.kind == TypeKind::pointer;
  if (const auto* named = layout_named(pool, parameter.type_name);
      named != nullptr && named->size == parameter.type.size)
    return pool.share(*named);
  std::string_view name = parameter.type_name;
  if (is_pointer && remove_suffix(name, "*")) remove_qualifiers(name);
  auto& value =
      pool.add(layout_of(pool, is_pointer ? parameter.pointee : parameter.type, std::string(name)));
  if (value.kind == Layout::Kind::opaque) value.alignment = alignment;
  return pool.share(is_pointer ? pool.pointer_to(value, parameter.read_only) : value);
}

Type brief_type(const Layout& layout) {
  const auto& element = without_extents(layout);
  if (element.kind == Layout::Kind::unknown) return {};
  const bool is_class = element.kind > Layout::Kind::pointer || is_narrow_float(element);
  return {is_class ? TypeKind::structure : static_cast<TypeKind>(element.kind), element.size};
}

std::size_t natural_alignment(const Layout& layout) {
  const auto& element = without_extents(layout);
  std::size_t alignment = std::max<std::size_t>(element.alignment, 1);
  for (const auto& member : element.members)
    alignment = std::max(alignment, natural_alignment(*member.layout));
  return alignment;
}

}  // namespace cukiln::detail
