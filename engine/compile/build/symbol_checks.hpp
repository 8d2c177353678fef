#pragma once

#include <string>
#include <vector>

#include "compile/build/unit.hpp"

/// Symbol checks across units. nvJitLink reports success on duplicate definitions and mismatched
/// prototypes, and has no line for an unresolved symbol, so all three are looked for before
/// linking.
namespace cukiln::detail {

/// A symbol that a unit mentions and no unit defines. Valid while the units are.
struct Undefined {
  const Unit* unit = nullptr;
  const Symbol* declaration = nullptr;
  const Symbol* kernel = nullptr;  ///< One that needs it; null if none is known to.
  ptx::Position use{};
};

/// Leaves out what the driver provides, such as vprintf and malloc.
std::vector<Undefined> find_undefined(const std::vector<Unit>& units);

bool is_provided_by_driver(const Symbol& symbol);
/// Whether libcudadevrt.a is where to look for a symbol.
bool is_device_runtime_symbol(const std::string& name);

/// What each kernel does together with all that it can reach.
std::map<const Symbol*, BlockUse> block_uses_of_kernels(const std::vector<Unit>& units);

/// Throws if a symbol is defined twice, declared unlike its definition, or needed and not defined.
void check_symbols(const std::vector<Unit>& units);

}  // namespace cukiln::detail
