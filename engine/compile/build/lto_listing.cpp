#include "compile/build/lto_listing.hpp"

#include "compile/build/link.hpp"
#include "compile/tools/nvrtc.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

constexpr auto keeper_name = "__cukiln_keep";

}  // namespace

const Unit& LtoLister::keeper() {
  if (!keeper_.lto_ir.empty()) return keeper_;
  std::string declarations;
  std::string body;
  for (const auto& name : functions_) {
    declarations += fmt::format("extern \"C\" __device__ void {}();\n", name);
    body += fmt::format("*all++ = (void*){};\n", name);
  }
  const auto text = fmt::format("{}extern \"C\" __global__ void {}(void** all) {{\n{}}}\n",
                                declarations, keeper_name, body);
  const CodeSettings settings{
      .architecture = settings_.architecture, .relocatable = true, .lto = true};
  auto output = run_nvrtc(toolkit_, {{{"keep.cu", text}}, nvrtc_arguments({}, settings, toolkit_)});
  if (output.status != 0) {
    const auto errors = errors_in(output.log);
    throw Error({.code = code::link_error,
                 .message = "a function that is shared with LTO-IR has a name that CUDA reserves",
                 .notes = {errors.empty() ? output.log : errors.front().text},
                 .fix = "rename it, or give it C++ linkage"},
                output.log);
  }
  keeper_ = {.origin = {keeper_name}, .lto_ir = std::move(output.lto_ir)};
  return keeper_;
}

std::string LtoLister::list(const Unit& unit) {
  auto options = options_;
  options.linker_options.emplace_back("-ptx");
  auto settings = settings_;
  settings.lto = true;
  // The keeper comes last, so that the unit's own prototypes hold.
  const std::vector<Unit> pair{{.origin = {unit.origin.name}, .lto_ir = unit.lto_ir}, keeper()};
  return without_keeper(unit.origin.name, link_units(pair, "", options, settings, toolkit_).code);
}

std::string LtoLister::without_keeper(const std::string& name, std::string text) const {
  const auto module = ptx::parse(name, text);
  std::set<std::string> used;
  for (const auto& symbol : ptx::symbols_of(module)) {
    if (symbol.name == keeper_name || !symbol.uses) continue;
    for (const auto& use : *symbol.uses) used.insert(use.name);
  }
  // From the end, so that the earlier offsets stay true.
  for (auto function = module.functions.rbegin(); function != module.functions.rend(); ++function) {
    const std::string symbol(function->name);
    const auto start = static_cast<std::size_t>(function->text.data() - module.text->data());
    if (symbol == keeper_name ||
        (function->linkage == ptx::Linkage::external && !used.contains(symbol))) {
      text.erase(start, function->text.size());
    } else if (function->linkage == ptx::Linkage::internal && functions_.contains(symbol)) {
      text.insert(start, ".visible ");
    }
  }
  return text;
}

}  // namespace cukiln::detail
