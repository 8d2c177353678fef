#include "compile/build/libraries.hpp"

#include <algorithm>
#include <set>

#include "compile/build/lto_listing.hpp"
#include "compile/build/symbol_checks.hpp"
#include "diagnostics/text.hpp"
#include "image/symbol_names.hpp"

namespace cukiln::detail {
namespace {

/// The functions that LTO-IR could supply to these units, or define a second time.
void add_shared_functions(const std::vector<Unit>& units, std::set<std::string>& names) {
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      const auto& name = symbol.name;
      if (symbol.kind == Symbol::Kind::function &&
          (!symbol.defined || symbol.linkage == ptx::Linkage::visible) &&
          !is_provided_by_driver(symbol) && !is_device_runtime_symbol(name) && !is_probe(name) &&
          std::all_of(name.begin(), name.end(), is_word_character))
        names.insert(name);
    }
  }
}

bool take_needed_members(std::vector<Unit>& units, std::vector<Unit>& members) {
  std::set<std::string> missing;
  for (const auto& undefined : find_undefined(units)) missing.insert(undefined.declaration->name);
  std::vector<Unit> rest;
  for (auto& member : members) {
    std::size_t supplied = 0;
    for (const auto& symbol : member.symbols) {
      if (symbol.defined && symbol.linkage != ptx::Linkage::internal)
        supplied += missing.erase(symbol.name);
    }
    (supplied > 0 ? units : rest).push_back(std::move(member));
  }
  members.swap(rest);
  return members.size() < rest.size();
}

}  // namespace

void resolve_libraries(std::vector<Unit>& units, std::vector<Unit> members, const Options& options,
                       const CodeSettings& settings, const BuildContext& context) {
  std::set<std::string> functions;
  for (bool is_first = true;; is_first = false) {
    const auto known = functions.size();
    add_shared_functions(units, functions);
    bool has_changed = false;
    if (is_first || functions.size() > known) {
      LtoLister lister(functions, options, settings, context.toolkit);
      for (auto* list : {&units, &members}) {
        for (auto& unit : *list) {
          if (!unit.has_only_lto_ir) continue;
          auto listing = lister.list(unit);
          unit.symbols = ptx::symbols_of(ptx::parse(unit.origin.name, listing));
          if (!settings.lto) unit.origin.ptx = std::move(listing);
          has_changed = true;
        }
      }
    }
    if (!members.empty() && take_needed_members(units, members)) has_changed = true;
    if (!has_changed) break;
  }
  for (auto& unit : units) {
    if (!settings.lto) unit.lto_ir.clear();
  }
}

}  // namespace cukiln::detail
