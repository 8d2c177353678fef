#include "compile/build/symbol_checks.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "types/difference.hpp"

namespace cukiln::detail {
namespace {

using ptx::Linkage;

struct Located {
  const Unit* unit = nullptr;
  const Symbol* symbol = nullptr;

  Place place() const {
    // Line information covers function bodies alone.
    const bool has_line =
        !unit->origin.sources || (symbol->defined && symbol->kind != Symbol::Kind::variable);
    if (has_line) return unit->origin.place(symbol->position);
    for (const auto& user : unit->symbols) {
      if (!user.uses || user.kind == Symbol::Kind::variable) continue;
      for (const auto& use : *user.uses) {
        if (use.name == symbol->name) return unit->origin.place(use.position);
      }
    }
    return {unit->origin.name};
  }
};

class SymbolTable {
 public:
  explicit SymbolTable(const std::vector<Unit>& units) {
    for (const auto& unit : units) {
      for (const auto& symbol : unit.symbols) {
        auto& own = own_[{&unit, symbol.name}];
        if (own == nullptr || (symbol.defined && !own->defined)) own = &symbol;
        if (!symbol.defined || symbol.linkage == Linkage::internal) continue;
        auto& shared = exported_[symbol.name];
        if (shared.symbol == nullptr ||
            (shared.symbol->linkage == Linkage::weak && symbol.linkage != Linkage::weak)) {
          shared = {&unit, &symbol};
        }
      }
    }
  }

  /// The definition that `name` means in `unit` or, if there is none, its declaration there.
  Located find(const Unit& unit, std::string_view name) const {
    const Located own{&unit, own_.at({&unit, name})};
    const auto shared = exported_.find(name);
    const bool is_private = own.symbol->defined && own.symbol->linkage == Linkage::internal;
    return is_private || shared == exported_.end() ? own : shared->second;
  }

 private:
  std::map<std::pair<const Unit*, std::string_view>, const Symbol*> own_;
  std::map<std::string_view, Located> exported_;
};

std::string describe_symbol(const Symbol& symbol) {
  if (symbol.kind == Symbol::Kind::variable) {
    return fmt::format("a {} variable of {}", symbol.space,
                       symbol.size > 0 ? counted(symbol.size, "byte") : "open size");
  }
  const char* noun = symbol.kind == Symbol::Kind::kernel ? "a kernel" : "a function";
  return symbol.prototype.empty() ? noun : fmt::format("{} {}", noun, symbol.prototype);
}

bool agree(const Symbol& a, const Symbol& b) {
  return a.kind == b.kind && a.space == b.space &&
         (a.size == b.size || a.size == 0 || b.size == 0) &&
         (a.prototype == b.prototype || a.prototype.empty() || b.prototype.empty());
}

/// "its result is 'double' where it is declared and 'long long' where it is defined".
std::optional<std::string> type_conflict(const Symbol& declared, const Symbol& defined) {
  const auto compare = [](const std::string& what, const Layout& given,
                          const Layout& wanted) -> std::optional<std::string> {
    // PTX widens a small parameter, and the sizes have been compared.
    if (given.size != wanted.size && (given.name.starts_with('.') || wanted.name.starts_with('.')))
      return std::nullopt;
    constexpr Sides sides{"in the declaration", "in the definition"};
    const auto difference = first_difference(given, wanted, sides);
    if (!difference) return std::nullopt;
    const auto whole = fmt::format("{} is '{}' {} and '{}' {}", what, given.name, sides.given,
                                   wanted.name, sides.wanted);
    return difference->detail.empty() ? whole : fmt::format("in {}, {}", what, difference->detail);
  };
  if (declared.layout && defined.layout)
    return compare("its type", *declared.layout, *defined.layout);
  if (!declared.type || !defined.type) return std::nullopt;
  const auto& given = declared.type->parameters;
  const auto& wanted = defined.type->parameters;
  auto conflict = compare("its result", *declared.type->result, *defined.type->result);
  for (std::size_t i = 0; !conflict && i < std::min(given.size(), wanted.size()); ++i)
    conflict = compare(fmt::format("parameter {}", i), *given[i], *wanted[i]);
  return conflict;
}

std::optional<Diagnostic> conflict(const Located& mention, const Located& definition) {
  const auto& symbol = *mention.symbol;
  if (&symbol == definition.symbol || !definition.symbol->defined) return std::nullopt;
  if (symbol.defined && (symbol.linkage != Linkage::weak || mention.unit == definition.unit)) {
    return at(mention.place(),
              {.code = code::duplicate_symbol,
               .message = fmt::format("'{}' is defined twice", demangle(symbol.name)),
               .notes = {to_string(definition.place()) + ": the other definition"},
               .fix = "keep one definition; one in a header must be inline or static"});
  }
  if (agree(symbol, *definition.symbol)) {
    const auto difference = type_conflict(symbol, *definition.symbol);
    if (!difference) return std::nullopt;
    return at(mention.place(), {.code = code::symbol_mismatch,
                                .message = fmt::format("'{}' is declared unlike its definition: {}",
                                                       demangle(symbol.name), *difference),
                                .notes = {to_string(definition.place()) + ": the definition"},
                                .fix = "make the declaration match the definition"});
  }
  return at(
      mention.place(),
      {.code = code::symbol_mismatch,
       .message = fmt::format("'{}' is declared as {}, but defined as {}", demangle(symbol.name),
                              describe_symbol(symbol), describe_symbol(*definition.symbol)),
       .notes = {to_string(definition.place()) + ": the definition", "sizes are in bytes"},
       .fix = "make the declaration match the definition"});
}

Diagnostic unresolved(const Undefined& missing, const std::vector<Unit>& units) {
  const auto name = demangle(missing.declaration->name);
  const char* verb = missing.declaration->kind == Symbol::Kind::variable ? "used" : "called";
  Diagnostic result{.code = code::unresolved_symbol,
                    .message = fmt::format("'{}' is {} but never defined", name, verb),
                    .notes = {fmt::format("{} by kernel '{}'", verb,
                                          split_function(demangle(missing.kernel->name)).name)},
                    .fix = "link the source that defines it (Options::link, or --link FILE)"};
  const auto wanted = split_function(name).name;
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (!symbol.defined || result.notes.size() > 3 ||
          split_function(demangle(symbol.name)).name != wanted)
        continue;
      result.notes.push_back(fmt::format(
          "{} defines '{}', which {}", unit.origin.name, demangle(symbol.name),
          symbol.linkage == Linkage::internal ? "other units cannot see"
                                              : "differs in its parameters or in extern \"C\""));
    }
  }
  const auto& origin = missing.unit->origin;
  if (!origin.sources) note_producer(origin.ptx, missing.use.line, result);
  if (name.starts_with("__nv_") && missing.declaration->kind == Symbol::Kind::function) {
    result.message += ": it belongs to libdevice, which was left out";
    result.notes.emplace_back("libdevice is LLVM bitcode, which nvJitLink does not read");
    result.fix =
        "have the compiler that makes the PTX link the toolkit's nvvm/libdevice/libdevice.10.bc: "
        "with clang, give --cuda-path and drop -nocudalib; with LLVM, run llvm-link before llc; "
        "with libNVVM, call nvvmLazyAddModuleToProgram";
  }
  return at(origin.place(origin.sources ? missing.use : missing.declaration->position),
            std::move(result));
}

}  // namespace

bool is_provided_by_driver(const Symbol& symbol) {
  constexpr std::array<std::string_view, 6> system_calls{"vprintf", "vfprintf",     "malloc",
                                                         "free",    "__assertfail", "__profile"};
  const bool dynamic_shared = symbol.space == ".shared" && symbol.size == 0;
  return dynamic_shared || symbol.name.starts_with("__cuda_syscall") ||
         symbol.name.starts_with(".nv.") ||
         std::find(system_calls.begin(), system_calls.end(), symbol.name) != system_calls.end();
}

std::vector<Undefined> find_undefined(const std::vector<Unit>& units) {
  const SymbolTable table(units);
  std::vector<Undefined> undefined;
  std::set<const Symbol*> visited;
  const auto visit = [&](const Located& start, const Symbol* kernel) {
    if (!visited.insert(start.symbol).second) return;
    for (std::vector pending{start}; !pending.empty();) {
      const auto [unit, symbol] = pending.back();
      pending.pop_back();
      if (!symbol->uses) continue;
      for (const auto& use : *symbol->uses) {
        const auto used = table.find(*unit, use.name);
        if (!visited.insert(used.symbol).second) continue;
        if (used.symbol->defined) {
          pending.push_back(used);
        } else if (!is_provided_by_driver(*used.symbol)) {
          undefined.push_back({unit, used.symbol, kernel, use.position});
        }
      }
    }
  };
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (symbol.defined && symbol.kind == Symbol::Kind::kernel) visit({&unit, &symbol}, &symbol);
    }
  }
  // The rest may be reached through a pointer or from machine code, or may be dead.
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (symbol.defined) {
        visit({&unit, &symbol}, nullptr);
      } else if (!symbol.uses && !table.find(unit, symbol.name).symbol->defined &&
                 !is_provided_by_driver(symbol)) {
        undefined.push_back({&unit, &symbol});
      }
    }
  }
  return undefined;
}

bool is_device_runtime_symbol(const std::string& name) {
  if (name.starts_with("__cuda_ptx_")) return false;  // libcu++ refuses an architecture.
  return name.starts_with("__cuda") || name.starts_with("cnp") ||
         (name.starts_with("cuda") && name.size() > 4 && name[4] >= 'A' && name[4] <= 'Z');
}

std::map<const Symbol*, BlockUse> block_uses_of_kernels(const std::vector<Unit>& units) {
  const SymbolTable table(units);
  const auto use_from = [&table](const Located& kernel) {
    BlockUse total;
    std::vector<IndexPath> paths;
    std::set visited{kernel.symbol};
    for (std::vector pending{kernel}; !pending.empty();) {
      const auto [unit, symbol] = pending.back();
      pending.pop_back();
      // The device runtime is machine code, but it takes a block of any size.
      if (symbol != kernel.symbol && (!symbol->uses || !symbol->defined) &&
          is_device_runtime_symbol(symbol->name))
        continue;
      if (symbol->space == ".shared")
        total.add(symbol->size > 0 ? BlockUse::static_shared : BlockUse::dynamic_shared);
      if (!symbol->uses && symbol->kind != Symbol::Kind::variable) return BlockUse();
      const auto& [facts, index_paths] = symbol->block_use;
      total.add(facts);
      paths.insert(paths.end(), index_paths.begin(), index_paths.end());
      for (const auto& use : symbol->uses.value_or(std::vector<Symbol::Use>())) {
        const auto used = table.find(*unit, use.name);
        // A kernel that it launches has blocks of its own.
        if (used.symbol->kind != Symbol::Kind::kernel && visited.insert(used.symbol).second)
          pending.push_back(used);
      }
    }
    if (leads_to_check(paths)) total.add(BlockUse::index_check);
    return total;
  };
  std::map<const Symbol*, BlockUse> uses;
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (symbol.kind == Symbol::Kind::kernel) uses[&symbol] = use_from({&unit, &symbol});
    }
  }
  return uses;
}

void check_symbols(const std::vector<Unit>& units) {
  const SymbolTable table(units);
  std::vector<Diagnostic> errors;
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (errors.size() >= max_diagnostics) break;
      if (auto error = conflict({&unit, &symbol}, table.find(unit, symbol.name)))
        errors.push_back(std::move(*error));
    }
  }
  for (const auto& missing : find_undefined(units)) {
    if (missing.kernel == nullptr || is_device_runtime_symbol(missing.declaration->name)) continue;
    if (errors.size() < max_diagnostics) errors.push_back(unresolved(missing, units));
  }
  if (!errors.empty()) throw Error(std::move(errors));
}

}  // namespace cukiln::detail
