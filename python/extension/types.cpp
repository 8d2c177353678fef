#include "types.hpp"

#include <nanobind/stl/tuple.h>

#include <map>

#include "keywords.hpp"
#include "objects.hpp"

namespace cukiln::python {
namespace {

constexpr std::array kind_names{"unknown",          "boolean",  "integer", "signed_integer",
                                "unsigned_integer", "floating", "pointer", "array",
                                "structure",        "overlay",  "opaque"};

struct NumberType {
  std::string_view name;
  dlpack::Type code;
  DataType type;
};

std::vector<NumberType> make_number_types() {
  using enum Layout::Kind;
  std::vector<NumberType> all;
  const auto add = [&all](const char* name, dlpack::Type code, Layout::Kind kind,
                          const char* format = "", const char* shown = nullptr) {
    const std::size_t size = code.bits * code.lanes / 8;
    all.push_back(
        {name, code, DataType({kind, shown != nullptr ? shown : name, size, size, format})});
    return all.back().type;
  };
  const auto add_complex = [&all](const char* name, DataType part) {
    const auto size = part.size();
    all.push_back(
        {name,
         {5, static_cast<std::uint8_t>(16 * size), 1},
         DataType({.kind = structure,
                   .name = name,
                   .size = 2 * size,
                   .members = {{"real", &part.layout(), 0}, {"imag", &part.layout(), size}}})});
  };
  add_complex("complex64", add("float32", {2, 32, 1}, floating, "f32"));
  add_complex("complex128", add("float64", {2, 64, 1}, floating, "f64"));
  add_complex("complex32", add("float16", {2, 16, 1}, floating, "f16"));
  add("bfloat16", {4, 16, 1}, floating, "bf16");
  add("int32", {0, 32, 1}, signed_integer);
  add("int64", {0, 64, 1}, signed_integer);
  add("int16", {0, 16, 1}, signed_integer);
  add("int8", {0, 8, 1}, signed_integer);
  add("uint8", {1, 8, 1}, unsigned_integer);
  add("uint16", {1, 16, 1}, unsigned_integer);
  add("uint32", {1, 32, 1}, unsigned_integer);
  // Under the name of CUdeviceptr, it passes for a pointer in a struct or a table.
  add("uint64", {1, 64, 1}, unsigned_integer, "", "unsigned long long");
  add("bool", {6, 8, 1}, boolean);
  add("float8_e4m3fn", {10, 8, 1}, floating, "e4m3");
  add("float8_e5m2", {12, 8, 1}, floating, "e5m2");
  add("float8_e8m0fnu", {14, 8, 1}, floating, "e8m0");
  add("float4_e2m1fn_x2", {17, 4, 2}, floating, "e2m1x2");
  return all;
}

template <class Matches>
const NumberType* find_number_type(const Matches& matches) {
  static const auto all = make_number_types();
  const auto found = std::find_if(all.begin(), all.end(), matches);
  return found != all.end() ? &*found : nullptr;
}

using MemberRow = std::tuple<std::string, DataType, std::size_t, unsigned, unsigned>;

DataType make_type(const std::string& kind, std::string name, std::size_t size,
                   std::size_t alignment, std::optional<DataType> element,
                   const std::vector<MemberRow>& members) {
  const auto number = std::find(kind_names.begin(), kind_names.end(), kind) - kind_names.begin();
  Layout layout{static_cast<Layout::Kind>(number), std::move(name), size, alignment};
  if (element) layout.element = &element->layout();
  for (const auto& [member, type, offset, first_bit, bits] : members)
    layout.members.push_back({member, &type.layout(), offset, first_bit, bits});
  return DataType(layout);
}

}  // namespace

DataType number_type(std::string_view name) {
  return find_number_type([name](const NumberType& row) { return row.name == name; })->type;
}

std::optional<DataType> type_from(dlpack::Type type) {
  const auto* found = find_number_type([type](const NumberType& row) { return row.code == type; });
  return found != nullptr ? std::optional(found->type) : std::nullopt;
}

std::optional<dlpack::Type> dlpack_type_of(DataType type) {
  const auto* found = find_number_type([type](const NumberType& row) { return row.type == type; });
  return found != nullptr ? std::optional(found->code) : std::nullopt;
}

nb::object dtype_of(DataType type) {
  const auto* found = find_number_type([type](const NumberType& row) { return row.type == type; });
  return found != nullptr ? nb::cast(found->name) : nb::none();
}

DataType type_from(nb::handle dtype) {
  static constinit Helper type_of("_types", "type_of");
  return nb::cast<DataType>(type_of(dtype));
}

DataType type_from_numpy(nb::handle dtype) {
  static std::array<std::pair<nb::handle, DataType>, 8> known;  // Each with a reference.
  static std::size_t oldest = 0;
  for (const auto& [object, type] : known) {
    if (object.is(dtype)) return type;
  }
  const auto type = type_from(dtype);
  std::exchange(known[oldest++ % known.size()], {dtype.inc_ref(), type}).first.dec_ref();
  return type;
}

DataType array_of(DataType element, std::size_t count) {
  const auto& layout = element.layout();
  return DataType({.kind = Layout::Kind::array,
                   .name = layout.name + "[" + std::to_string(count) + "]",
                   .size = count * layout.size,
                   .alignment = layout.alignment,
                   .element = &layout});
}

DataType vector_of(DataType element, std::size_t lanes) {
  static auto& made = *new std::map<std::pair<const Layout*, std::size_t>, DataType>;
  const auto [entry, is_new] = made.try_emplace({&element.layout(), lanes});
  if (is_new) {
    const auto& all = array_of(element, lanes).layout();
    entry->second = DataType({.kind = Layout::Kind::structure,
                              .name = all.name,
                              .size = all.size,
                              .members = {{"", &all}}});
  }
  return entry->second;
}

void bind_types(nb::module_& module) {
  nb::class_<Layout> layout(module, "Layout", "A type as its structure in memory.");
  nb::class_<Layout::Member>(layout, "Member")
      .def_ro("name", &Layout::Member::name, "Empty for a base class or an anonymous member.")
      .def_ro("layout", &Layout::Member::layout)
      .def_ro("offset", &Layout::Member::offset)
      .def_ro("first_bit", &Layout::Member::first_bit)
      .def_ro("bits", &Layout::Member::bits, "Of a bit-field; otherwise 0.");
  layout
      .def_prop_ro(
          "kind", [](const Layout& self) { return kind_names.at(static_cast<int>(self.kind)); },
          "Such as 'signed_integer', 'floating', 'pointer', 'array' or 'structure'.")
      .def_ro("name", &Layout::name)
      .def_ro("size", &Layout::size)
      .def_ro("alignment", &Layout::alignment)
      .def_ro("format", &Layout::format, "Of a float: 'f32', 'bf16', 'e4m3' and so on.")
      .def_prop_ro(
          "element",
          [](const Layout& self) {
            return self.element != nullptr ? std::optional(self.element) : std::nullopt;
          },
          "Of an array, or what a pointer points to.")
      .def_ro("read_only", &Layout::read_only, "Whether it is a pointer to const.")
      .def_ro("members", &Layout::members);

  nb::class_<DataType>(module, "_DataType")
      .def(nb::init<>())
      .def_static("make", &make_type, "kind"_a, "name"_a, "size"_a, "alignment"_a = 0,
                  "element"_a = nb::none(), "members"_a = nb::tuple())
      .def_static("number",
                  [](std::string_view name) {
                    const auto* row =
                        find_number_type([name](const auto& one) { return one.name == name; });
                    return row != nullptr ? std::optional(row->type) : std::nullopt;
                  })
      .def("array", &array_of)
      .def_prop_ro("size", &DataType::size);
}

}  // namespace cukiln::python
