#include "compile/build/link.hpp"

#include <algorithm>
#include <set>

#include "compile/explain/back_end.hpp"
#include "compile/explain/room.hpp"
#include "compile/tools/assembler.hpp"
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

[[noreturn]] void fail_link(const Origin& origin, const std::vector<Unit>& units,
                            Architecture target, const Toolkit& toolkit, const std::string& log) {
  auto diagnostics = explain_back_end(parse_log(log), origin, target, &toolkit);
  if (!has_error(diagnostics)) {
    diagnostics.push_back(explain_back_end(
        LogMessage{.text = fmt::format("nvJitLink failed: {}", trim(log))}, origin, target));
  }
  std::vector<std::string_view> texts;
  texts.reserve(units.size());
  for (const auto& unit : units) texts.push_back(unit.origin.ptx);
  for (auto& diagnostic : diagnostics) note_users_of_room(texts, diagnostic);
  throw Error(std::move(diagnostics), log);
}

[[noreturn]] void fail_lto_ir(const Unit& unit, Architecture target, const std::string& log) {
  std::string_view lines = trim(log);
  throw Error(
      {.code = code::invalid_binary,
       .message = fmt::format("the linker does not take this LTO-IR for {}", to_string(target)),
       .file = unit.origin.name,
       .notes = {fmt::format("it says: {}", take_line(lines))},
       .fix = "copy it whole, or build it again for this architecture or an older one, with "
              "this release of CUDA or an older one of the same major number"},
      log);
}

/// Nothing if it takes the linker after all.
std::optional<Linked> assemble_whole(const std::vector<Unit>& units, const Options& options,
                                     const CodeSettings& settings, const Toolkit& toolkit) {
  const auto& unit = units.front();
  if (units.size() > 1 || !unit.cubin.empty() || !unit.lto_ir.empty()) return std::nullopt;
  const auto target = settings.architecture;
  const auto arguments = assembler_arguments(options, settings);
  if (!arguments) return std::nullopt;
  auto output = run_assembler(toolkit, unit.origin.ptx, target, *arguments);
  if (!output) return std::nullopt;
  if (output->cubin.empty()) {
    // Only the linker drops what no kernel reaches, and blames the right .target.
    for (const auto& error : errors_in(output->log)) {
      if (error.is(MessageKind::unresolved_function) ||
          error.is(MessageKind::unresolved_variable) || error.is(MessageKind::version_lacks_target))
        return std::nullopt;
    }
    fail_link(unit.origin, units, target, toolkit, output->log);
  }
  auto messages = parse_log(output->log);
  // The check of symbols has found that no kernel uses it.
  std::erase_if(messages, [](const auto& one) { return one.is(MessageKind::unresolved_variable); });
  return Linked{std::move(output->cubin), std::move(output->log),
                explain_back_end(messages, unit.origin, target)};
}

/// The linker wants a definition of each variable that is declared, even if nothing uses it.
std::string definitions_of_unused(const std::vector<Unit>& units) {
  std::set<std::string_view> taken;
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (symbol.defined || !symbol.uses) taken.insert(symbol.name);
      if (!symbol.uses) continue;
      for (const auto& use : *symbol.uses) taken.insert(use.name);
    }
  }
  std::string text;
  for (const auto& unit : units) {
    for (const auto& symbol : unit.symbols) {
      if (is_listed(symbol.space, ".global .const") && taken.insert(symbol.name).second)
        text += fmt::format(".weak {} .align 16 .b8 {}[{}];\n", symbol.space, symbol.name,
                            std::max<std::uint64_t>(symbol.size, 1));
    }
  }
  return text.empty() ? text : ".version 6.0\n.target sm_50\n.address_size 64\n" + text;
}

}  // namespace

Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  Options options, const CodeSettings& settings, const Toolkit& toolkit) {
  if (toolkit.info().abilities.crashes_on_lines)
    options.linker_options.emplace_back("-Xptxas=--suppress-debug-info");
  if (device_runtime.empty()) {
    if (auto whole = assemble_whole(units, options, settings, toolkit)) return std::move(*whole);
  }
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
  const std::string unused_name = "unused variables";
  const auto unused = definitions_of_unused(units);
  if (!unused.empty()) inputs.push_back({LinkerInput::Kind::ptx, unused_name, unused});
  auto output =
      run_linker(toolkit, linker_arguments(options, settings, toolkit.linker().abilities), inputs);

  using Failure = LinkerOutput::Failure;
  const auto target = settings.architecture;
  if (output.failure == Failure::options) fail_linker_options(output.error_log);
  if (output.failure == Failure::input) {
    const auto kind = inputs[output.failed_input].kind;
    if (output.failed_input >= units.size())
      fail_link({inputs[output.failed_input].name}, units, target, toolkit, output.error_log);
    const auto& unit = units[output.failed_input];
    if (kind == LinkerInput::Kind::lto_ir && !is_kind(output.error_log, MessageKind::defined_twice))
      fail_lto_ir(unit, target, output.error_log);
    if (kind == LinkerInput::Kind::cubin && unit.architecture.number != target.number)
      fail_linked_cubin(unit, target, output.error_log);
    fail_link(unit.origin, units, target, toolkit, output.error_log);
  }
  const auto& first = units.front().origin;
  auto log = output.error_log + output.info_log;
  auto diagnostics = explain_back_end(parse_log(log), Origin{first.name}, target);
  if (output.failure == Failure::linking || has_error(diagnostics))
    fail_link(first, units, target, toolkit, output.error_log);
  return {std::move(output.code), std::move(log), std::move(diagnostics)};
}

}  // namespace cukiln::detail
