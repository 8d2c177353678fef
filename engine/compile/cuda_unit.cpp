#include <algorithm>
#include <utility>

#include "compile/cubin.hpp"
#include "compile/curand_headers.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/explain/nvrtc_output.hpp"
#include "compile/local_statics.hpp"
#include "compile/nvrtc.hpp"
#include "compile/resolve.hpp"
#include "compile/signatures.hpp"
#include "compile/source/device_macros.hpp"
#include "compile/source/launches.hpp"
#include "compile/unit.hpp"
#include "compile/unit_types.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

bool asks_for_linking(const LogMessage& error) {
  const auto symbol = unresolved_function_of(error);
  if (symbol.starts_with("__")) return is_device_runtime_symbol(symbol);
  return error.text.starts_with("identifier \"cuda") ||  // The device's runtime needs it.
         contains(error.text, "Unresolved extern") ||
         contains(error.text, "device-side kernel launch") ||
         contains(error.text, "separate compilation");
}

/// Each name expression is a request that may be withdrawn: a wrong one fails the whole compile.
struct Request {
  std::string name;
  std::string expression;
};

class CudaCompile {
 public:
  CudaCompile(const Source& source, const Options& options, CodeSettings settings,
              const Workbench& bench)
      : options_(options),
        settings_(settings),
        bench_(bench),
        adapter_(source, options, bench.toolkit.headers().directories, bench.dump,
                 bench.dependencies),
        curand_(adapter_.program()) {
    unit_.origin.name = source.name();
    unit_.architecture = settings.architecture;
    unit_.names.templates = adapter_.program().outline().templates;
  }

  CudaCompile(const CudaCompile&) = delete;
  CudaCompile& operator=(const CudaCompile&) = delete;
  ~CudaCompile() { bench_.nvrtc.forget_early_run(); }

  Unit run() && {
    const auto& outline = adapter_.program().outline();
    for (const auto& name : options_.kernels) {
      if (!outline.overloaded.contains(name) && !outline.templates.contains(name)) request(name);
    }
    for (const auto& name : outline.kernels) request(name);
    if (options_.kernels.empty()) {  // A host that names its kernels should not wait for others.
      for (const auto& instance : launched_instances(adapter_.program())) {
        request(instance.name);
        if (!instance.is_direct) guesses_.insert(instance.name);
      }
    }

    // LTO yields no PTX, and without PTX nothing could be checked: so it is a compile of its own.
    const bool lto = std::exchange(settings_.lto, false);
    auto output = compile();
    unit_.warnings = explain(output);
    for (auto& diagnostic : explain_host_code(adapter_)) {
      if (settings_.relocatable) diagnostic.severity = Severity::warning;  // It may be a library.
      if (diagnostic.severity == Severity::error) fail(std::move(diagnostic));
      unit_.warnings.push_back(std::move(diagnostic));
    }
    for (auto& warning : explain_kernel_calls(adapter_.program()))
      unit_.warnings.push_back(std::move(warning));
    if (bench_.facts.empty()) {
      for (auto& warning : explain_missing_facts(adapter_.program()))
        unit_.warnings.push_back(std::move(warning));
    }
    unit_.origin.ptx = output.ptx;
    unit_.ptx_tables = std::move(output.ptx_tables);
    unit_.origin.sources = adapter_.program().sources();
    unit_.needs_linking = settings_.relocatable;
    unit_.cubin = std::move(output.cubin);
    unit_.log = std::move(output.log);
    read_symbols();
    read_answers(output);
    read_types();
    if (lto) {
      settings_.lto = true;
      output = compile();
      if (output.status != 0) explain(output);
      unit_.lto_ir = std::move(output.lto_ir);
    }
    return std::move(unit_);
  }

 private:
  void request(const std::string& name) {
    if (!is_name_expression(name)) return;
    const auto address = address_expression(name);
    for (const auto& expression : {address, probe_expression(address)}) {
      if (requested_.insert(expression).second) requests_.push_back({name, expression});
    }
  }

  NvrtcInput input_for(const CodeSettings& settings, std::optional<Spot> stray,
                       bool needs_probe = false) {
    auto input = adapter_.input(stray);
    curand_.add_to(input.texts, !settings.lto);
    for (auto& argument : nvrtc_arguments(options_, settings, bench_.toolkit))
      input.arguments.push_back(std::move(argument));
    if (auto header =
            device_header(adapter_.program(), options_, bench_.facts, bench_.dependencies)) {
      input.arguments.insert(input.arguments.begin(), "--pre-include=" + header->name);
      input.texts.push_back(std::move(*header));
    }
    if (needs_probe || !requests_.empty()) {
      input.texts.push_back(probe_header());
      input.arguments.push_back("--pre-include=" + input.texts.back().name);
    }
    for (const auto& entry : requests_) input.name_expressions.push_back(entry.expression);
    return input;
  }

  std::optional<int> last_precompiled_line() const {
    if (asks_for_precompiled_headers(options_)) return std::nullopt;
    return last_library_include(adapter_.program());
  }

  NvrtcOutput run_nvrtc(const NvrtcInput& input) {
    return bench_.nvrtc.run(bench_.toolkit, input, last_precompiled_line(), bench_.dependencies);
  }

  NvrtcOutput compile_once() {
    if (!settings_.lto && likely_needs_debug_types(adapter_.program(), settings_.is_linked))
      bench_.nvrtc.run_early(bench_.toolkit, input_for_types({}), last_precompiled_line());
    auto output = run_nvrtc(input_for(settings_, {}));
    const bool is_whole =
        output.status != 0 || settings_.lto || curand_.fill_tables(output, settings_.relocatable);
    return is_whole ? output : compile_once();
  }

  /// Runs NVRTC until it succeeds or nothing is left to change. Once is the rule.
  NvrtcOutput compile() {
    for (;;) {
      auto output = compile_once();
      if (output.status == 0 || !prepare_retry(output.log)) return output;
    }
  }

  bool prepare_retry(const std::string& log) {
    const auto errors = errors_in(log);
    if (adapter_.adapt(errors)) return true;
    if (!settings_.relocatable && std::any_of(errors.begin(), errors.end(), asks_for_linking))
      return settings_.relocatable = true;
    if (!errors.empty() && std::all_of(errors.begin(), errors.end(), is_in_name_expression))
      return withdraw(errors);
    const auto is_guess = [this](const Request& entry) { return guesses_.contains(entry.name); };
    if (std::erase_if(requests_, is_guess) > 0) return true;
    // Asking for the size of a pointee can instantiate a template that the source leaves alone.
    return contains(log, "instantiation of class \"__cukiln") &&
           std::erase_if(requests_,
                         [](const Request& entry) { return is_probe(entry.expression); }) > 0;
  }

  bool withdraw(const std::vector<LogMessage>& errors) {
    for (const auto& error : errors) {
      const auto index = static_cast<std::size_t>(error.line - 2);
      if (index >= requests_.size() || requests_[index].expression.empty()) continue;
      auto& wrong = requests_[index];
      if (!is_probe(wrong.expression)) unit_.names.refusals.emplace(wrong.name, error.text);
      wrong.expression.clear();
    }
    return std::erase_if(requests_, [](const Request& entry) { return entry.expression.empty(); }) >
           0;
  }

  /// Throws if the compile failed, and else returns the warnings.
  std::vector<Diagnostic> explain(const NvrtcOutput& output) {
    auto diagnostics =
        explain_nvrtc(output, adapter_, settings_, bench_.toolkit,
                      [this](const CodeSettings& settings, std::optional<Spot> stray) {
                        return bench_.nvrtc.run(bench_.toolkit, input_for(settings, stray), {},
                                                bench_.dependencies);
                      });
    if (output.status != 0) throw Error(std::move(diagnostics), output.log);
    return diagnostics;
  }

  void read_symbols() {
    try {
      unit_.symbols = ptx::symbols_of(ptx::parse(unit_.origin.name, unit_.origin.ptx));
    } catch (const Error&) {
      // The assembler took this PTX, so syntax that is new to our parser must not stop the user.
      unit_.symbols = inspect_cubin(unit_.origin.name, unit_.cubin).symbols;
    }
  }

  void read_answers(const NvrtcOutput& output) {
    for (const auto& entry : requests_) {
      const auto symbol = output.symbols.find(entry.expression);
      if (symbol == output.symbols.end() || is_probe(entry.expression)) continue;
      unit_.names.symbols.emplace(entry.name, symbol->second);
      const auto probe = output.symbols.find(probe_expression(entry.expression));
      if (probe == output.symbols.end()) continue;
      if (auto parameters = read_probe(probe->second))
        unit_.probed[demangle(symbol->second)] = std::move(*parameters);
    }
  }

  void read_types() {
    name_local_static_types(adapter_.program(), unit_);
    if (!needs_debug_types(unit_, settings_.is_linked)) return;
    std::set<std::string> namespaces;
    for (const auto& file : adapter_.program().files())
      namespaces.insert(file.outline.namespaces.begin(), file.outline.namespaces.end());
    auto probes = declaration_probes(unit_, namespaces);
    const auto output = compile_for_types(probes);
    const auto types = ptx::read_debug_types(output.ptx);
    if (!types) {
      const auto errors = errors_in(output.log);
      throw Error({.code = code::compile_error,
                   .message = "the compiler does not give the layouts of this source's types",
                   .file = unit_.origin.name,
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
    adopt_debug_types(*types, declared, unit_);
  }

  NvrtcInput input_for_types(const std::vector<DeclarationProbe>& probes) {
    auto settings = settings_;
    settings.ptx_only = true;
    auto input = input_for(settings, {}, !probes.empty());
    ask_for_debug_types(input);
    for (const auto& probe : probes) input.name_expressions.push_back(probe.expression);
    return input;
  }

  /// Withdraws the probes that name nothing.
  NvrtcOutput compile_for_types(std::vector<DeclarationProbe>& probes) {
    for (;;) {
      auto output = run_nvrtc(input_for_types(probes));
      if (output.status == 0 || probes.empty()) return output;
      for (const auto& error : errors_in(output.log)) {
        const auto index = static_cast<std::size_t>(error.line - 2) - requests_.size();
        if (is_in_name_expression(error) && index < probes.size()) probes[index].symbol.clear();
      }
      if (std::erase_if(probes, [](const auto& probe) { return probe.symbol.empty(); }) == 0)
        probes.clear();
    }
  }

  const Options& options_;
  CodeSettings settings_;
  const Workbench& bench_;
  Adapter adapter_;
  CurandHeaders curand_;
  std::vector<Request> requests_;
  std::set<std::string> requested_;
  std::set<std::string> guesses_;  // Instances that go if the compile fails with them.
  Unit unit_;
};

}  // namespace

Unit compile_cuda(const Source& source, Options options, CodeSettings settings,
                  const Workbench& bench) {
  // -I/usr/local/cuda/include is common, and must not make the toolkit's headers the user's.
  const auto& toolkits = bench.toolkit.headers().directories;
  for (auto& directory : options.include_dirs) {
    auto real = bench.dependencies.real_path(directory);
    if (std::find(toolkits.begin(), toolkits.end(), real) != toolkits.end())
      directory = std::move(real);
  }
  return CudaCompile(source, options, settings, bench).run();
}

}  // namespace cukiln::detail
