#include "compile/build/unit.hpp"

#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/input_kind.hpp"
#include "ptx/validate.hpp"

namespace cukiln::detail {

Unit read_ptx_unit(const Source& source, Architecture target, Version toolkit) {
  const auto text = clean_text(source);
  try {
    ptx::validate_header(ptx::parse_header(source.name(), text), target, toolkit);
    const auto module = ptx::parse(source.name(), text);
    return {.origin = {source.name(), ptx::ascii_text(module)},
            .architecture = module.header.target,
            .symbols = ptx::symbols_of(module)};
  } catch (const Error& error) {
    auto diagnostics = error.diagnostics();
    for (auto& diagnostic : diagnostics) note_producer(text, diagnostic.line, diagnostic);
    throw Error(std::move(diagnostics));
  }
}

Unit read_cubin_unit(const Source& source, Architecture target) {
  auto info = inspect_cubin(source.name(), source.content());
  if (!cubin_runs_on(info.architecture, target))
    fail(cubin_mismatch(source.name(), info.architecture, target));
  return {.origin = {source.name()},
          .cubin = source.content(),
          .architecture = info.architecture,
          .needs_linking = info.relocatable,
          .symbols = std::move(info.symbols)};
}

Unit read_lto_unit(const Source& source) {
  const auto& bytes = source.content();
  if (bytes.starts_with(lto_ir_magic) || has_fatbin_magic(bytes))
    return {.origin = {source.name()}, .lto_ir = bytes, .has_only_lto_ir = true};
  const bool is_bitcode = bytes.starts_with(llvm_bitcode_magic);
  fail({.code = code::invalid_binary,
        .message = is_bitcode ? "this is LLVM bitcode, which CUDA's linker does not read"
                              : "the file does not begin like LTO-IR",
        .file = source.name(),
        .fix = is_bitcode ? "link it in the compiler that makes the PTX, and pass that PTX"
                          : "make it with 'nvcc -ltoir' or 'cukiln compile --emit ltoir'"});
}

void adopt_listing(const std::string& listing, Unit& unit) {
  try {
    unit.symbols =
        ptx::symbols_of(ptx::parse(unit.origin.name, listing.substr(0, listing.find('\0'))));
    unit.has_only_lto_ir = false;
  } catch (const Error& error) {  // It may be from a later release.
    unit.log += fmt::format("cukiln cannot read the PTX in {}: {}\n", unit.origin.name,
                            error.diagnostics().front().message);
  }
}

}  // namespace cukiln::detail
