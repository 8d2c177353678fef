// The structs here are the format: their fields in order, as image/archive.hpp reads them.
#include "compile/build/symbol_checks.hpp"
#include "image/archive.hpp"
#include "image/signatures.hpp"
#include "image/symbol_names.hpp"
#include "service/bundle/formats.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {
namespace version_1 {
namespace {

using Text = std::string;
using Size = std::uint64_t;
using Type = std::tuple<std::uint32_t, Size>;  // A TypeKind, and a size.
// Its name, its type, its pointee, whether that is const, and whether it is a texture.
using Parameter = std::tuple<Text, Type, Type, bool, bool>;
// Its registers, shared and local bytes, and launch bounds.
using Usage = std::tuple<int, Size, Size, int>;
// Its name, symbol, parameters, spilled bytes, required block and usage.
using Kernel = std::tuple<Text, Text, std::vector<Parameter>, std::optional<Size>,
                          std::array<std::uint32_t, 3>, Usage>;
// Its name, symbol, size and type, its initializer's digest, and whether that has addresses.
using Variable = std::tuple<Text, Text, Size, Type, Text, bool>;
// The toolkit's directories, and the name, path and text of each file by its reported name.
using Sources = std::tuple<std::vector<Text>, std::map<Text, std::array<Text, 3>>>;

struct Image {
  Text name;
  int architecture = 0;
  std::uint32_t variant = 0;
  int toolkit_major = 0;
  int toolkit_minor = 0;
  Text cubin;
  std::vector<std::pair<Text, std::map<Text, Text>>> ptx;  // With its tables.
  std::vector<Text> ptx_names;
  std::vector<std::optional<Sources>> ptx_sources;
  bool checked = false;
  Text device_runtime;
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
  std::map<Text, Text> symbols;
  std::map<Text, Text> refusals;
  std::set<Text> templates;
  std::array<Size, 4> zeros{};

  auto fields() {
    return std::tie(name, architecture, variant, toolkit_major, toolkit_minor, cubin, ptx,
                    ptx_names, ptx_sources, checked, device_runtime, kernels, variables, symbols,
                    refusals, templates, zeros);
  }
};

cukiln::Type upgraded(const Type& type) {
  const auto [kind, size] = type;
  if (kind > static_cast<unsigned>(TypeKind::structure) || size >> 48 != 0)
    throw MalformedArchive{};
  return {static_cast<TypeKind>(kind), size};
}

ImageKernel upgraded(const Kernel& kernel) {
  const auto& [name, symbol, parameters, spill_bytes, required_block, usage] = kernel;
  ImageKernel result{{name, symbol},
                     spill_bytes,
                     required_block,
                     std::apply([](auto... fields) { return KernelUsage{fields...}; }, usage)};
  for (const auto& [type_name, type, pointee, read_only, texture] : parameters) {
    auto& parameter = result.signature.parameters.emplace_back(
        cukiln::Parameter{type_name, upgraded(type), upgraded(pointee), read_only, texture});
    set_layout(parameter, layout_of(parameter));
  }
  return result;
}

ImageVariable upgraded(const Variable& variable) {
  const auto& [name, symbol, size, type, digest, has_addresses] = variable;
  ImageVariable result{name, symbol, size, layout_of_bytes(size), {digest, has_addresses}};
  if (const auto number = upgraded(type); number.kind != TypeKind::unknown && number.size == size) {
    const LayoutPool pool;
    const char letter = number.kind == TypeKind::floating ? 'f' : 'u';
    result.layout = pool.share(layout_of(pool, number, fmt::format(".{}{}", letter, 8 * size)));
  }
  if (is_toolkit_variable(name)) result.writers = ImageVariable::Writers::nobody;
  return result;
}

SourceMap upgraded(const Sources& sources) {
  SourceMap map(std::get<0>(sources));
  for (const auto& [reported, file] : std::get<1>(sources)) map.add(reported, {file[0], file[2]});
  return map;
}

void find_block_uses(const Image& stored, ImageData& image) {
  std::vector<Unit> units(stored.ptx.size());
  try {
    for (std::size_t i = 0; i < units.size(); ++i)
      units[i].symbols = ptx::symbols_of(ptx::parse("", stored.ptx[i].first));
  } catch (const Error&) {  // They stay unknown, as for machine code.
    return;
  }
  std::map<std::string_view, BlockUse> uses;
  for (const auto& [symbol, use] : block_uses_of_kernels(units)) {
    if (symbol->defined) uses.emplace(symbol->name, use);
  }
  for (auto& kernel : image.kernels) kernel.block_use = uses[kernel.signature.symbol];
}

ImageData upgraded(Image stored) {
  if (stored.variant > static_cast<unsigned>(Architecture::Variant::specific) ||
      stored.zeros != decltype(stored.zeros){})
    throw MalformedArchive{};
  ImageData image{
      .name = stored.name,
      .architecture = {stored.architecture, static_cast<Architecture::Variant>(stored.variant)},
      .toolkit = {stored.toolkit_major, stored.toolkit_minor},
      .cubin = std::move(stored.cubin),
      .ptx_names = stored.ptx_names,
      .checked = stored.checked,
      .device_runtime = std::move(stored.device_runtime),
      .names = {stored.symbols, stored.refusals, stored.templates}};
  for (const auto& kernel : stored.kernels) image.kernels.push_back(upgraded(kernel));
  for (const auto& variable : stored.variables) image.variables.push_back(upgraded(variable));
  for (const auto& sources : stored.ptx_sources) {
    auto& place = image.ptx_sources.emplace_back();
    if (sources) place = upgraded(*sources);
  }
  find_block_uses(stored, image);
  for (auto& [text, tables] : stored.ptx) image.ptx.add(std::move(text), std::move(tables));
  return image;
}

}  // namespace
}  // namespace version_1

std::optional<std::vector<ImageData>> read_bundle_version_1(std::string_view content) {
  try {
    ArchiveReader reader(content);
    std::vector<ImageData> images;
    for (auto& stored : reader.get<std::vector<version_1::Image>>())
      images.push_back(version_1::upgraded(std::move(stored)));
    if (reader.is_done()) return images;
    return std::nullopt;
  } catch (const MalformedArchive&) {
    return std::nullopt;
  }
}

}  // namespace cukiln::detail
