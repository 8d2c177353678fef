#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compile/request/dump.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/tools/nvrtc_runner.hpp"
#include "cukiln/options.hpp"
#include "image/origin.hpp"
#include "ptx/symbols.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// What compiling taught about the kernel names that users may ask for.
struct KernelNames {
  std::map<std::string, std::string> symbols{};   ///< Of the names in Options::kernels.
  std::map<std::string, std::string> refusals{};  ///< What the compiler said of the others.
  std::set<std::string> templates{};
};

/// One input, ready for linking.
struct Unit {
  Origin origin{};
  PtxTables ptx_tables{};
  std::string cubin{};  ///< Empty for PTX input, which the linker assembles.
  std::string lto_ir{};
  Architecture architecture{};
  bool needs_linking = true;
  std::vector<Symbol> symbols{};
  KernelNames names{};
  /// By demangled symbol, since anonymous namespaces are not mangled alike in every compile.
  std::map<std::string, std::vector<Parameter>> probed{};
  std::vector<Diagnostic> warnings{};
  std::string log{};
};

/// What the compiles of one build share.
struct Workbench {
  const Toolkit& toolkit;
  const Dump& dump;
  Precompiler& nvrtc;
  Dependencies& dependencies;
  const DeviceFacts& facts;
};

/// Compiles CUDA source to PTX and a cubin. It is made relocatable if it calls what it lacks.
Unit compile_cuda(const Source& source, Options options, CodeSettings settings,
                  const Workbench& bench);

/// Both check their input for `target`.
Unit read_ptx_unit(const Source& source, Architecture target, Version toolkit);
Unit read_cubin_unit(const Source& source, Architecture target);

}  // namespace cukiln::detail
