#include "compile/request/unused_options.hpp"

#include <algorithm>

#include "compile/request/raw_options.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

/// Empty if there is none.
std::string first_unused(const Options& options, ToolsLeft tools) {
  if (!options.defines.empty()) return fmt::format("the macro {}", options.defines.front().name);
  if (!options.include_dirs.empty()) return "a directory of headers";
  if (options.fast_math) return "fast math";
  if (options.lto && tools < ToolsLeft::optimizer) return "link-time optimization";
  for (const auto& option : whole_options(options.nvrtc_options)) {
    if (tools == ToolsLeft::optimizer &&
        is_option(option, {"dlto", "fmad", "ftz", "prec-div", "prec-sqrt"}))
      continue;
    if (tools < ToolsLeft::assembler ||
        !is_option(option, {"Xptxas", "ptxas-options", "maxrregcount", "lineinfo",
                            "generate-line-info", "G", "device-debug", "rdc", "dc"}))
      return fmt::format("the option '{}'", option);
  }
  for (const auto& option : options.linker_options) {
    if (tools == ToolsLeft::optimizer) break;
    if (tools == ToolsLeft::none ||
        is_option(option, {"lto", "fma", "ftz", "prec-div", "prec-sqrt"}) ||
        (tools == ToolsLeft::linker && is_option(option, {"Xptxas", "maxrregcount"})))
      return fmt::format("the linker's option '{}'", option);
  }
  return {};
}

}  // namespace

void refuse_unused_options(const Source& source, const Options& options, ToolsLeft tools,
                           std::string_view what) {
  const auto unused = first_unused(options, tools);
  if (unused.empty()) return;
  fail({.code = code::invalid_option,
        .message =
            fmt::format("{} can have no effect on {}, which is compiled already", unused, what),
        .file = source.name(),
        .fix = "leave it out here, and give it where the CUDA source is compiled"});
}

}  // namespace cukiln::detail
