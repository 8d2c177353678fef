#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/symbols.hpp"
#include "toolkit/architecture.hpp"

namespace cukiln::detail {

struct CubinInfo {
  /// A cubin does not say whether it was built for a family; both kinds run on the same GPUs.
  Architecture architecture{};
  bool relocatable = false;  ///< Built with -rdc=true, and not yet linked.
  std::vector<Symbol> symbols{};
};

bool has_elf_magic(std::string_view bytes);

/// Throws `invalid-binary` unless `bytes` is a CUDA ELF file whose tables all lie inside it. The
/// driver and nvJitLink check none of this, and crash on a truncated file.
CubinInfo inspect_cubin(const std::string& file, std::string_view bytes);

/// The error for machine code that does not run on `target`.
Diagnostic cubin_mismatch(const std::string& file, Architecture built_for, Architecture target);

}  // namespace cukiln::detail
