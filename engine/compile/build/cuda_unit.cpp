#include "compile/build/cuda_unit.hpp"

#include <algorithm>
#include <utility>

#include "compile/build/local_statics.hpp"
#include "compile/build/rounds.hpp"
#include "compile/explain/compiled_source.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/nvrtc_output.hpp"
#include "image/cubin.hpp"

namespace cukiln::detail {
namespace {

/// -I/usr/local/cuda/include is common, and must not make the toolkit's headers the user's.
void resolve_toolkit_directories(Options& options, const BuildContext& context) {
  const auto& toolkits = context.toolkit.headers().directories;
  for (auto& directory : options.include_dirs) {
    auto real = context.dependencies.real_path(directory);
    if (std::find(toolkits.begin(), toolkits.end(), real) != toolkits.end())
      directory = std::move(real);
  }
}

void dump_compiled_text(Adapter& adapter, const Dump& dump) {
  if (!dump || adapter.code() == nullptr) return;
  const auto& files = adapter.program().files();
  for (const auto& text : adapter.input().texts) {
    if (std::any_of(files.begin(), files.end(),
                    [&text](const auto& file) { return text.name.starts_with(file.name()); }))
      dump.write("compiled/" + text.name, text.text);
  }
}

/// Throws if the compile has failed.
std::vector<Diagnostic> warnings_of(const NvrtcOutput& output, Rounds& rounds,
                                    const Toolkit& toolkit) {
  const auto& adapter = rounds.adapter();
  const auto log = adapter.log() + output.log;
  if (const auto missing = adapter.missing_code(output))
    throw Error(explain_missing_code(*missing, adapter, toolkit), log);
  auto diagnostics = explain_nvrtc(output, adapter, rounds.settings(), toolkit,
                                   [&rounds](const CodeSettings& other, std::optional<Spot> stray) {
                                     return rounds.try_with(other, stray);
                                   });
  if (output.status != 0) throw Error(std::move(diagnostics), log);
  return diagnostics;
}

/// The assembler took this PTX, so syntax that is new to our parser must not stop the user. The
/// cubin tells less, and the unit then counts as machine code: for its default block, for instance.
void read_symbols(Unit& unit) {
  try {
    unit.symbols = ptx::symbols_of(ptx::parse(unit.origin.name, unit.origin.ptx));
  } catch (const Error& error) {
    if (unit.cubin.empty()) throw;
    unit.log +=
        fmt::format("cukiln takes the symbols from the cubin, as it cannot read the PTX: {}\n",
                    error.diagnostics().front().message);
    unit.symbols = inspect_cubin(unit.origin.name, unit.cubin).symbols;
  }
}

void review_source(Rounds& rounds, const Options& options, const DeviceFacts& facts, Unit& unit) {
  const auto& settings = rounds.settings();
  auto found = explain_compiled_source(rounds.adapter(), options, settings, facts);
  const auto is_kernel = [](const Symbol& symbol) { return symbol.kind == Symbol::Kind::kernel; };
  if (options.kernels.empty() && !settings.is_linked &&
      std::none_of(unit.symbols.begin(), unit.symbols.end(), is_kernel)) {
    for (auto& warning : explain_missing_instances(rounds.adapter(), unit.names.refusals))
      found.push_back(std::move(warning));
  }
  if (has_error(found)) {
    std::erase_if(found, [](const Diagnostic& one) { return one.severity != Severity::error; });
    throw Error(std::move(found), unit.log);
  }
  unit.warnings.insert(unit.warnings.end(), found.begin(), found.end());
}

void read_debug_types(Rounds& rounds, Unit& unit) {
  const auto& adapter = rounds.adapter();
  auto namespaces = adapter.outline().namespaces;
  for (const auto& file : adapter.program().files())
    namespaces.insert(file.outline.namespaces.begin(), file.outline.namespaces.end());
  auto probes = declaration_probes(unit, namespaces);
  const auto output = rounds.compile_for_types(probes);
  const auto types = ptx::read_debug_types(output.ptx);
  if (!types) {
    const auto errors = errors_in(output.log);
    throw Error({.code = code::compile_error,
                 .message = "the compiler does not give the layouts of this source's types",
                 .file = unit.origin.name,
                 .notes = {errors.empty() ? "its debugging information cannot be read"
                                          : "under -G it says: " + errors.front().text},
                 .fix = "make the source compile with -G too, or use another toolkit"},
                output.log);
  }
  std::map<std::string, std::string> declared;
  for (const auto& [symbol, expression] : probes) {
    if (const auto probe = output.symbols.find(expression); probe != output.symbols.end())
      declared.emplace(symbol, probe->second);
  }
  adopt_debug_types(*types, declared, unit);
}

}  // namespace

Unit compile_cuda(const Source& source, Options options, CodeSettings settings,
                  const BuildContext& context) {
  resolve_toolkit_directories(options, context);
  // LTO yields no PTX, and without PTX nothing could be checked: so it is a compile of its own.
  const bool lto = std::exchange(settings.lto, false);
  Rounds rounds(source, options, settings, context);
  auto& adapter = rounds.adapter();

  auto output = rounds.compile();
  dump_compiled_text(adapter, context.dump);
  auto warnings = warnings_of(output, rounds, context.toolkit);
  Unit unit{.origin = {source.name(), std::move(output.ptx), adapter.program().sources()},
            .ptx_tables = std::move(output.ptx_tables),
            .cubin = std::move(output.cubin),
            .architecture = settings.architecture,
            .needs_linking = rounds.settings().relocatable,
            .warnings = std::move(warnings),
            .log = adapter.log() + output.log};

  read_symbols(unit);
  rounds.kernels().read_answers(output, unit);
  review_source(rounds, options, context.facts, unit);
  name_local_static_types(adapter.program(), unit);
  if (!settings.is_linked) mark_unused_constants(unit);
  if (needs_debug_types(unit, settings.is_linked)) read_debug_types(rounds, unit);
  if (lto) {
    output = rounds.compile_for_lto();
    if (output.status != 0) warnings_of(output, rounds, context.toolkit);
    unit.lto_ir = std::move(output.lto_ir);
  }
  return unit;
}

}  // namespace cukiln::detail
