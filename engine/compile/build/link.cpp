#include "compile/build/link.hpp"

#include "compile/explain/back_end.hpp"
#include "compile/tools/linker.hpp"
#include "diagnostics/text.hpp"
#include "image/cubin.hpp"

namespace cukiln::detail {
namespace {

LinkerInput linker_input_of(const Unit& unit) {
  using enum LinkerInput::Kind;
  const auto& name = unit.origin.name;
  if (!unit.lto_ir.empty()) return {lto_ir, name, unit.lto_ir};
  if (!unit.cubin.empty()) return {cubin, name, unit.cubin};
  return {ptx, name, unit.origin.ptx};
}

[[noreturn]] void fail_linker_options(const std::string& log) {
  std::string_view lines = log;
  throw Error({.code = code::invalid_option,
               .message = fmt::format("nvJitLink refused its options: {}", take_line(lines)),
               .fix = "correct or remove it, and give each option as an element of its own"},
              log);
}

[[noreturn]] void fail_linked_cubin(const Unit& unit, Architecture target, const std::string& log) {
  auto mismatch = cubin_mismatch(unit.origin.name, unit.architecture, target);
  mismatch.message = fmt::format("the cubin was built for {}, and does not link into code for {}",
                                 to_string(unit.architecture), to_string(target));
  throw Error(std::move(mismatch), log);
}

[[noreturn]] void fail_link(const Origin& origin, Architecture target, const Toolkit& toolkit,
                            const std::string& log) {
  auto diagnostics = explain_back_end(parse_log(log), origin, target, &toolkit);
  if (!has_error(diagnostics)) {
    diagnostics.push_back(explain_back_end(
        LogMessage{.text = fmt::format("nvJitLink failed: {}", trim(log))}, origin, target));
  }
  throw Error(std::move(diagnostics), log);
}

}  // namespace

Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  const Options& options, const CodeSettings& settings, const Toolkit& toolkit) {
  std::vector<LinkerInput> inputs;
  for (const auto& unit : units) {
    inputs.push_back(linker_input_of(unit));
    if (unit.needs_linking) continue;
    // nvJitLink would drop it without a word.
    fail({.code = code::link_error,
          .message = "this cubin is already linked, so nothing can be linked with it",
          .file = unit.origin.name,
          .fix = "build it with -rdc=true, or pass its source or PTX"});
  }
  const std::string library = "libcudadevrt.a";
  if (!device_runtime.empty())
    inputs.push_back({LinkerInput::Kind::library, library, device_runtime});
  auto output =
      run_linker(toolkit, linker_arguments(options, settings, toolkit.linker().version), inputs);

  using Failure = LinkerOutput::Failure;
  const auto target = settings.architecture;
  if (output.failure == Failure::options) fail_linker_options(output.error_log);
  if (output.failure == Failure::input) {
    const auto kind = inputs[output.failed_input].kind;
    if (kind == LinkerInput::Kind::library) fail_link({library}, target, toolkit, output.error_log);
    const auto& unit = units[output.failed_input];
    if (kind == LinkerInput::Kind::cubin && unit.architecture.number != target.number)
      fail_linked_cubin(unit, target, output.error_log);
    fail_link(unit.origin, target, toolkit, output.error_log);
  }
  const auto& first = units.front().origin;
  auto log = output.error_log + output.info_log;
  auto diagnostics = explain_back_end(parse_log(log), Origin{first.name}, target);
  if (output.failure == Failure::linking || has_error(diagnostics))
    fail_link(first, target, toolkit, output.error_log);
  return {std::move(output.cubin), std::move(log), std::move(diagnostics)};
}

}  // namespace cukiln::detail
