#include "compile/build/lto_listing.hpp"

#include <set>

#include "compile/build/link.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

constexpr auto keeper_name = "__cukiln_keep";

}  // namespace

const Unit& LtoLister::keeper() {
  if (!keeper_.lto_ir.empty()) return keeper_;
  std::string declarations;
  std::string body;
  for (const auto& [name, space] : shared_) {
    const char* pattern = space.empty()        ? "__device__ void {}()"
                          : space == ".const"  ? "__constant__ char {}[]"
                          : space == ".shared" ? "__shared__ char {}[]"
                                               : "__device__ char {}[]";
    declarations += "extern \"C\" { extern " + fmt::format(fmt::runtime(pattern), name) + "; }\n";
    body += fmt::format("*all++ = (void*){};\n", name);
  }
  const auto text = fmt::format("{}extern \"C\" __global__ void {}(void** all) {{\n{}}}\n",
                                declarations, keeper_name, body);
  const CodeSettings settings{
      .architecture = settings_.architecture, .relocatable = true, .lto = true};
  const NvrtcInput input{{{"keep.cu", text}}, nvrtc_arguments({}, settings, context_.toolkit)};
  auto output = context_.nvrtc.run(context_.toolkit, input, {}, context_.dependencies);
  if (output.status != 0) {
    const auto errors = errors_in(output.log);
    throw Error({.code = code::link_error,
                 .message = "a symbol that is shared with LTO-IR has a name that CUDA reserves",
                 .notes = {errors.empty() ? output.log : errors.front().text},
                 .fix = "rename it, or give it C++ linkage"},
                output.log);
  }
  keeper_ = {.origin = {keeper_name}, .lto_ir = std::move(output.lto_ir)};
  return keeper_;
}

std::string LtoLister::list(std::vector<Unit> units) {
  auto options = options_;
  options.linker_options.emplace_back("-ptx");
  auto settings = settings_;
  settings.lto = true;
  units.push_back(keeper());  // Last, so that the units' own prototypes hold.
  return without_keeper(units[0].origin.name,
                        link_units(units, "", options, settings, context_.toolkit).code);
}

std::string LtoLister::without_keeper(const std::string& name, std::string text) const {
  const auto module = ptx::parse(name, text);
  std::set<std::string> used;
  for (const auto& symbol : ptx::symbols_of(module)) {
    if (symbol.name == keeper_name || !symbol.uses) continue;
    for (const auto& use : *symbol.uses) used.insert(use.name);
  }
  struct Cut {
    std::size_t size;
    const char* replacement;
  };
  std::map<std::size_t, Cut, std::greater<>> cuts;  // From the end, so that offsets stay true.
  const auto offset_of = [&module](std::string_view part) {
    return static_cast<std::size_t>(part.data() - module.text->data());
  };
  const auto revise = [&](const auto& declared, std::size_t start, std::size_t size,
                          const char* linkage) {
    const std::string symbol(declared.name);
    if (symbol == keeper_name ||
        (declared.linkage == ptx::Linkage::external && !used.contains(symbol)))
      cuts[start] = {size, ""};
    if (declared.linkage == ptx::Linkage::internal && shared_.contains(symbol))
      cuts[start] = {0, linkage};
  };
  for (const auto& function : module.functions)
    revise(function, offset_of(function.text), function.text.size(), ".visible ");
  for (const auto& variable : module.variables) {
    const auto start = text.rfind('\n', offset_of(variable.name)) + 1;
    revise(variable, start, text.find(';', start) + 1 - start, ".weak ");
  }
  for (const auto& [start, cut] : cuts) text.replace(start, cut.size, cut.replacement);
  return text;
}

}  // namespace cukiln::detail
