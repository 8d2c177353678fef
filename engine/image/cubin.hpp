#pragma once

#include <map>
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

/// What the assembler gave a kernel, as the driver would report it.
struct KernelUsage {
  int registers = 0;
  std::size_t shared_bytes = 0;
  std::size_t local_bytes = 0;
  int max_threads = 0;  ///< Its launch bounds; 0 for none.
};

bool has_elf_magic(std::string_view bytes);

/// Throws `invalid-binary` unless `bytes` is a CUDA ELF file whose tables all lie inside it. The
/// driver and nvJitLink check none of this, and crash on a truncated file.
CubinInfo inspect_cubin(const std::string& file, std::string_view bytes);

/// By symbol.
std::map<std::string, KernelUsage> kernel_usage(const std::string& file, std::string_view bytes);

struct CubinSection {
  std::string name;
  std::size_t offset;
  std::size_t size;
};

/// Those that have bytes in the file.
std::vector<CubinSection> sections_of(const std::string& file, std::string_view bytes);

/// The error for machine code that does not run on `target`.
Diagnostic cubin_mismatch(const std::string& file, Architecture built_for, Architecture target);

}  // namespace cukiln::detail
