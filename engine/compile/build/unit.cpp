#include "compile/build/unit.hpp"

#include "image/cubin.hpp"
#include "image/input_kind.hpp"
#include "ptx/validate.hpp"

namespace cukiln::detail {

Unit read_ptx_unit(const Source& source, Architecture target, Version toolkit) {
  const auto text = clean_text(source);
  ptx::validate_header(ptx::parse_header(source.name(), text), target, toolkit);
  const auto module = ptx::parse(source.name(), text);
  return {.origin = {source.name(), ptx::ascii_text(module)},
          .architecture = module.header.target,
          .symbols = ptx::symbols_of(module)};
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

}  // namespace cukiln::detail
