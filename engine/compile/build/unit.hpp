#pragma once

#include <map>
#include <string>
#include <vector>

#include "image/image.hpp"
#include "image/origin.hpp"
#include "ptx/symbols.hpp"

namespace cukiln::detail {

/// One input, ready for linking.
struct Unit {
  Origin origin{};
  PtxTables ptx_tables{};
  std::string cubin{};  ///< Empty for PTX input, which the linker assembles.
  std::string lto_ir{};
  bool has_only_lto_ir = false;  ///< Its symbols are those that the linker has been seen to keep.
  Architecture architecture{};
  bool needs_linking = true;
  std::vector<Symbol> symbols{};
  KernelNames names{};
  /// By demangled symbol, since anonymous namespaces are not mangled alike in every compile.
  std::map<std::string, std::vector<Parameter>> probed{};
  std::vector<Diagnostic> warnings{};
  std::string log{};
};

/// Both check their input for `target`.
Unit read_ptx_unit(const Source& source, Architecture target, Version toolkit);
Unit read_cubin_unit(const Source& source, Architecture target);
Unit read_lto_unit(const Source& source);

/// Takes the symbols from PTX that the same compile wrote, if it can be read.
void adopt_listing(const std::string& listing, Unit& unit);

}  // namespace cukiln::detail
