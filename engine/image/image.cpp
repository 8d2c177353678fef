#include "image/image.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "compile/build/signature_probe.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/build/unit_types.hpp"
#include "compile/messages/tool_log.hpp"
#include "diagnostics/names.hpp"

namespace cukiln {

std::string Image::target() const {
  return detail::to_string(detail::Target{data_->architecture, data_->cubin.empty()});
}
const std::string& Image::cubin() const noexcept {
  return data_->cubin;
}
const std::vector<std::string>& Image::ptx() const {
  const auto& checks = data_->checks;
  return checks && !checks->units.empty() ? checks->units : data_->ptx.texts();
}
const std::vector<Diagnostic>& Image::warnings() const noexcept {
  return data_->warnings;
}
const std::string& Image::log() const noexcept {
  return data_->log;
}
const std::vector<StageTime>& Image::times() const noexcept {
  return data_->times;
}

std::vector<Signature> Image::kernels() const {
  std::vector<Signature> signatures;
  signatures.reserve(data_->kernels.size());
  for (const auto& kernel : data_->kernels) signatures.push_back(kernel.signature);
  return signatures;
}

namespace detail {

const std::shared_ptr<const ImageData>& shared_data_of(const Image& image) {
  return image.data_;
}

const Recipe* recipe_of(const Image& image) {
  return image.recipe_.get();
}

bool has_writable_variables(const ImageData& image) {
  return std::any_of(image.variables.begin(), image.variables.end(), [](const auto& variable) {
    return variable.writers != ImageVariable::Writers::nobody;
  });
}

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
             symbol.required_block, usage[symbol.name], block_uses.at(&symbol)});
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

}  // namespace detail
}  // namespace cukiln
