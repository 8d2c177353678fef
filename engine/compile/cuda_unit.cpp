#include <algorithm>
#include <utility>

#include "compile/cubin.hpp"
#include "compile/curand_headers.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/explain/nvrtc_output.hpp"
#include "compile/nvrtc.hpp"
#include "compile/resolve.hpp"
#include "compile/signatures.hpp"
#include "compile/source/device_macros.hpp"
#include "compile/source/launches.hpp"
#include "compile/unit.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// Whether a name can stand in a name expression without reaching beyond it.
bool is_expression(std::string_view name) {
  return !name.starts_with("_Z") && name.find_first_of(";#\"\\") == std::string_view::npos &&
         !contains(name, "/*") && !contains(name, "//");
}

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
    probe_remaining_kernels();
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
    if (!is_expression(name)) return;
    const auto address = address_expression(name);
    for (const auto& expression : {address, probe_expression(address)}) {
      if (requested_.insert(expression).second) requests_.push_back({name, expression});
    }
  }

  NvrtcInput input_for(const CodeSettings& settings, std::optional<Spot> stray) {
    auto input = adapter_.input(stray);
    curand_.add_to(input.texts, !settings.lto);
    for (auto& argument : nvrtc_arguments(options_, settings, bench_.toolkit))
      input.arguments.push_back(std::move(argument));
    if (auto header =
            device_header(adapter_.program(), options_, bench_.facts, bench_.dependencies)) {
      input.arguments.insert(input.arguments.begin(), "--pre-include=" + header->name);
      input.texts.push_back(std::move(*header));
    }
    if (!requests_.empty()) {
      input.texts.push_back(probe_header());
      input.arguments.push_back("--pre-include=" + input.texts.back().name);
    }
    for (const auto& entry : requests_) input.name_expressions.push_back(entry.expression);
    return input;
  }

  NvrtcOutput compile_once() {
    const auto last_line = asks_for_precompiled_headers(options_)
                               ? std::nullopt
                               : std::optional(last_library_include(adapter_.program()));
    auto output =
        bench_.nvrtc.run(bench_.toolkit, input_for(settings_, {}), last_line, bench_.dependencies);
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

  /// Kernels from macros and headers, and overloads, are only known once the source has compiled.
  void probe_remaining_kernels() {
    const auto before = requests_.size();
    for (const auto& symbol : unit_.symbols) {
      if (symbol.kind != Symbol::Kind::kernel || !symbol.defined || needs_no_probe(symbol))
        continue;
      if (const auto name = demangle(symbol.name); !unit_.probed.contains(name)) request(name);
    }
    if (requests_.size() > before) read_answers(compile());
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
