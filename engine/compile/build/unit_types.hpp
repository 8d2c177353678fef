#pragma once

#include <string>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "compile/build/unit.hpp"
#include "compile/tools/nvrtc.hpp"
#include "ptx/dwarf.hpp"

/// The layouts of a CUDA unit's types. NVRTC gives the members of a struct only as debugging
/// information, which changes the code. So that takes a compile of its own, whose code is dropped.
namespace cukiln::detail {

/// Marks as const the hundreds of constants that CUTLASS leaves in a whole program, where no code
/// refers to them. Nothing can then depend on their types.
void mark_unused_constants(Unit& unit);

/// Whether the unit has a type that neither a name nor its PTX tells. `is_linked` is whether other
/// units may use its functions.
bool needs_debug_types(const Unit& unit, bool is_linked);

/// A guess at that from the tokens, before any compile. A wrong one costs only time.
bool likely_needs_debug_types(const SourceFiles& program, bool is_linked);

/// Turns the input of a compile to PTX into that of the compile for types.
void ask_for_debug_types(NvrtcInput& input);

/// A name expression that gives the debugging information the type of a function that the unit only
/// declares.
struct DeclarationProbe {
  std::string symbol;
  std::string expression;
};

/// A name with C linkage does not tell its namespace, so it is also tried in each of `namespaces`.
std::vector<DeclarationProbe> declaration_probes(const Unit& unit,
                                                 const std::set<std::string>& namespaces);

/// Gives the unit's symbols and kernels what `types` has of them. `declared` leads from a
/// function's symbol to that of its probe.
void adopt_debug_types(const DebugTypes& types, const std::map<std::string, std::string>& declared,
                       Unit& unit);

}  // namespace cukiln::detail
