#include "compile/build/libraries.hpp"

#include <algorithm>
#include <set>

#include "compile/build/lto_listing.hpp"
#include "compile/build/symbol_checks.hpp"
#include "diagnostics/text.hpp"
#include "image/symbol_names.hpp"

namespace cukiln::detail {
namespace {

/// The functions that LTO-IR could supply to a unit, or define a second time; and its variables.
void add_shared_symbols(const Unit& unit, bool with_variables, SharedSymbols& shared) {
  for (const auto& symbol : unit.symbols) {
    const auto& name = symbol.name;
    const bool is_shared = symbol.kind == Symbol::Kind::variable
                               ? with_variables && symbol.linkage != ptx::Linkage::internal
                               : symbol.kind == Symbol::Kind::function &&
                                     (!symbol.defined || symbol.linkage == ptx::Linkage::visible);
    if (is_shared && !is_provided_by_driver(symbol) && !is_device_runtime_symbol(name) &&
        !is_probe(name) && std::all_of(name.begin(), name.end(), is_word_character))
      shared.emplace(name, symbol.space);
  }
}

Unit lto_ir_of(const Unit& unit) {
  return {.origin = {unit.origin.name}, .lto_ir = unit.lto_ir};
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
  SharedSymbols functions;
  for (bool is_first = true;; is_first = false) {
    const auto known = functions.size();
    for (const auto& unit : units) add_shared_symbols(unit, false, functions);
    bool has_changed = false;
    if (is_first || functions.size() > known) {
      LtoLister lister(functions, options, settings, context);
      for (auto* list : {&units, &members}) {
        for (auto& unit : *list) {
          if (!unit.has_only_lto_ir) continue;
          unit.symbols =
              ptx::symbols_of(ptx::parse(unit.origin.name, lister.list({lto_ir_of(unit)})));
          has_changed = true;
        }
      }
    }
    if (!members.empty() && take_needed_members(units, members)) has_changed = true;
    if (!has_changed) break;
  }
}

// Together, as only the linker knows which of their variables are one and the same.
void lower_lto_units(std::vector<Unit>& units, const Options& options, const CodeSettings& settings,
                     const BuildContext& context) {
  const auto has_ir = [](const Unit& unit) { return !unit.lto_ir.empty(); };
  SharedSymbols shared;
  std::vector<Unit> together;
  std::vector<std::string> names;
  for (const auto& unit : units) {
    if (has_ir(unit)) {
      together.push_back(lto_ir_of(unit));
      names.push_back(unit.origin.name);
    } else {
      add_shared_symbols(unit, true, shared);
    }
  }
  if (together.empty()) return;
  auto& first = *std::find_if(units.begin(), units.end(), has_ir);
  first = {
      .origin = {join(names, "+"), LtoLister(shared, options, settings, context).list(together)}};
  first.symbols = ptx::symbols_of(ptx::parse(first.origin.name, first.origin.ptx));
  std::erase_if(units, has_ir);
}

}  // namespace cukiln::detail
