#include "compile/build/contents.hpp"

#include <set>
#include <span>

#include "compile/build/symbol_checks.hpp"
#include "compile/messages/tool_log.hpp"
#include "diagnostics/names.hpp"
#include "image/signatures.hpp"
#include "image/symbol_names.hpp"

namespace cukiln::detail {

void describe_contents(const std::vector<Unit>& units, std::size_t own, ImageData& image) {
  const auto block_uses = block_uses_of_kernels(units);
  const auto spills = parse_spills(image.log);
  auto usage = kernel_usage(image.name, image.cubin);
  std::set<std::string_view> exported;  // Several units may each have a copy of a template.
  for (const auto& unit : std::span(units).first(own)) {
    for (const auto& symbol : unit.symbols) {
      if (!symbol.defined || symbol.kind == Symbol::Kind::function) continue;
      if (symbol.linkage != ptx::Linkage::internal && !exported.insert(symbol.name).second)
        continue;
      if (symbol.kind == Symbol::Kind::kernel) {
        const auto probed = unit.probed.find(demangle(symbol.name));
        const auto spill = spills.find(symbol.name);
        image.kernels.push_back(
            {signature_of(symbol, probed != unit.probed.end() ? &probed->second : nullptr),
             spill != spills.end() ? std::optional(spill->second) : std::nullopt,
             symbol.required_block, usage[symbol.name], block_uses.at(&symbol),
             symbol.parameter_use});
      } else if (symbol.space != ".shared" && !symbol.name.starts_with('$') &&
                 !is_probe(symbol.name)) {
        using enum ImageVariable::Writers;
        const auto name = demangle(symbol.name);
        const auto writers = symbol.is_const || is_toolkit_variable(name) ? nobody
                             : symbol.space == ".const"                   ? host
                                                                          : anyone;
        image.variables.push_back(
            {name, symbol.name, symbol.size, symbol.layout, symbol.initializer, writers});
      }
    }
  }
  image.names = units.front().names;
}

}  // namespace cukiln::detail
