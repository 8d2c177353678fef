#include <algorithm>
#include <utility>

#include "compile/adapt/curand_headers.hpp"
#include "compile/adapt/device_macros.hpp"
#include "compile/build/local_statics.hpp"
#include "compile/build/signature_probe.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/build/unit.hpp"
#include "compile/build/unit_types.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/explain/library_limits.hpp"
#include "compile/explain/nvrtc_output.hpp"
#include "compile/tools/nvrtc.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "image/cubin.hpp"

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

/// 1 if an error arose in an instance of the same template as `instance`, and 2 if the names among
/// its arguments are the same too.
int likeness_to_instance(const LogMessage& error, std::string_view instance) {
  if (error.instantiations.empty()) return 0;
  const auto said = tokens_in(between(error.instantiations.back().text, "\"", "\""));
  const auto is_said = [&said](std::string_view part) {
    const auto tokens = tokenize(part);
    return std::all_of(tokens.begin(), tokens.end(), [&said](const SourceToken& token) {
      return !token.is_word() || said.contains(token.text);
    });
  };
  return !is_said(instance.substr(0, instance.find('<'))) ? 0 : is_said(instance) ? 2 : 1;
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
      : source_(source),
        options_(options),
        settings_(settings),
        bench_(bench),
        adapter_(source, options, bench.toolkit.headers().directories, bench.dump,
                 bench.dependencies),
        curand_(adapter_.program()) {
    unit_.origin.name = source.name();
    unit_.architecture = settings.architecture;
  }

  CudaCompile(const CudaCompile&) = delete;
  CudaCompile& operator=(const CudaCompile&) = delete;
  ~CudaCompile() { bench_.nvrtc.forget_early_run(); }

  Unit run() && {
    // LTO yields no PTX, and without PTX nothing could be checked: so it is a compile of its own.
    const bool lto = std::exchange(settings_.lto, false);
    auto output = compile();
    dump_compiled_text();
    unit_.warnings = explain(output);
    unit_.origin.ptx = output.ptx;
    unit_.ptx_tables = std::move(output.ptx_tables);
    unit_.origin.sources = adapter_.program().sources();
    unit_.needs_linking = settings_.relocatable;
    unit_.cubin = std::move(output.cubin);
    unit_.log = adapter_.log() + output.log;
    read_symbols();
    explain_source();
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
  /// Asks for the kernels that the source is now known to have.
  void request_kernels() {
    const auto& outline = adapter_.outline();
    unit_.names.templates = outline.templates;
    for (const auto& name : options_.kernels) {
      if (!outline.overloaded.contains(name) && !outline.templates.contains(name)) request(name);
    }
    for (const auto& name : outline.kernels) request(name);
    for (const auto& instance : adapter_.launches()) {
      request(instance.name);
      if (!instance.is_direct) guesses_.insert(instance.name);
    }
  }

  void request(const std::string& name) {
    if (!is_name_expression(name)) return;
    const auto address = address_expression(name);
    for (const auto& expression : {address, probe_expression(address)}) {
      if (requested_.insert(expression).second) requests_.push_back({name, expression});
    }
  }

  /// Adds what does not come from the source.
  NvrtcInput completed(NvrtcInput input, const CodeSettings& settings) {
    curand_.add_to(input.texts, !settings.lto);
    for (auto& argument : nvrtc_arguments(options_, settings, bench_.toolkit))
      input.arguments.push_back(std::move(argument));
    if (auto header =
            device_header(adapter_.program(), options_, bench_.facts, bench_.dependencies)) {
      input.arguments.insert(input.arguments.begin(), "--pre-include=" + header->name);
      input.texts.push_back(std::move(*header));
    }
    return input;
  }

  NvrtcInput input_for(CodeSettings settings, bool needs_probe = false) {
    settings.cpp20 |= adapter_.needs_cpp20();
    auto input = completed(adapter_.input(), settings);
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
    const auto preprocess = [this](NvrtcInput input) {
      return bench_.nvrtc.preprocess(bench_.toolkit, completed(std::move(input), settings_),
                                     bench_.dependencies);
    };
    if (auto failure = adapter_.prepare(preprocess)) return std::move(*failure);
    request_kernels();
    if (!settings_.lto && !settings_.ptx_only &&
        likely_needs_debug_types(adapter_.program(), settings_.is_linked))
      bench_.nvrtc.run_early(bench_.toolkit, input_for_types({}), last_precompiled_line());
    auto output = run_nvrtc(input_for(settings_));
    const bool is_whole =
        output.status != 0 || settings_.lto || curand_.fill_tables(output, settings_.relocatable);
    return is_whole ? output : compile_once();
  }

  /// Runs NVRTC until it succeeds or nothing is left to change. Once is the rule.
  NvrtcOutput compile() {
    for (;;) {
      auto output = compile_once();
      if (!prepare_retry(output)) return with_messages(std::move(output));
    }
  }

  NvrtcOutput with_messages(NvrtcOutput output) const {
    for (auto& placed : adapter_.messages_in(output.log))
      output.messages.push_back(std::move(placed.message));
    return output;
  }

  bool prepare_retry(const NvrtcOutput& output) {
    if (adapter_.adapt(output)) return true;
    const bool misses_code = adapter_.missing_code(output).has_value();
    if (output.status == 0 && !misses_code) return false;
    const auto& log = output.log;
    const auto errors = errors_in(log);
    if (!settings_.relocatable && !misses_code &&
        std::any_of(errors.begin(), errors.end(), asks_for_linking)) {
      if (mentions(adapter_.program(), "__CUDACC_RDC__")) adapter_.forget_preprocessing();
      return settings_.relocatable = true;
    }
    if (!errors.empty() && std::all_of(errors.begin(), errors.end(), is_in_name_expression))
      return withdraw(errors);
    if (withdraw_guesses(errors)) return true;
    // Asking for the size of a pointee can instantiate a template that the source leaves alone.
    return contains(log, "instantiation of class \"__cukiln") &&
           std::erase_if(requests_,
                         [](const Request& entry) { return is_probe(entry.expression); }) > 0;
  }

  /// Those that the errors name; else those of the templates that they name; else all.
  bool withdraw_guesses(const std::vector<LogMessage>& errors) {
    for (const int precision : {2, 1, 0}) {
      const auto is_wrong = [&](const Request& entry) {
        const auto error = std::find_if(errors.begin(), errors.end(), [&](const LogMessage& one) {
          return guesses_.contains(entry.name) &&
                 likeness_to_instance(one, entry.name) >= precision;
        });
        if (error != errors.end()) unit_.names.refusals.emplace(entry.name, error->text);
        return error != errors.end();
      };
      if (std::erase_if(requests_, is_wrong) > 0) return true;
    }
    return false;
  }

  bool withdraw(const std::vector<LogMessage>& errors) {
    const auto count = requests_.size();
    // A missing name is told of once, and perhaps for the probe.
    std::map<std::string, std::string> first_errors;
    for (const auto& error : errors) {
      const auto wrong = std::find_if(requests_.begin(), requests_.end(), [&](const auto& entry) {
        return is_about_expression(error, entry.expression);
      });
      if (wrong == requests_.end()) continue;
      const auto& [name, text] = *first_errors.emplace(wrong->name, error.text).first;
      if (!is_probe(wrong->expression)) unit_.names.refusals.emplace(name, text);
      requests_.erase(wrong);
    }
    return requests_.size() < count;
  }

  /// Throws if the compile failed, and else returns the warnings.
  std::vector<Diagnostic> explain(const NvrtcOutput& output) {
    if (const auto missing = adapter_.missing_code(output))
      throw Error(explain_missing_code(*missing, adapter_, bench_.toolkit),
                  adapter_.log() + output.log);
    auto diagnostics =
        explain_nvrtc(output, adapter_, settings_, bench_.toolkit,
                      [this](const CodeSettings& settings, std::optional<Spot> stray) {
                        return compile_on_trial(settings, stray);
                      });
    if (output.status != 0) throw Error(std::move(diagnostics), adapter_.log() + output.log);
    return diagnostics;
  }

  NvrtcOutput compile_on_trial(const CodeSettings& settings, std::optional<Spot> stray) {
    const auto& program = adapter_.program();
    const bool has_other_macros =
        (settings.architecture != settings_.architecture && tests_architecture(program)) ||
        (settings.cpp20 && mentions(program, "__cplusplus"));
    if (adapter_.code() != nullptr && (has_other_macros || stray)) {
      CudaCompile other(source_, options_, settings, bench_);
      other.adapter_.set_stray(stray);
      return other.compile();
    }
    adapter_.set_stray(stray);
    const auto input = input_for(settings);
    adapter_.set_stray({});
    return with_messages(bench_.nvrtc.run(bench_.toolkit, input, {}, bench_.dependencies));
  }

  /// What the compiler has not said of a source that it took.
  void explain_source() {
    const auto& program = adapter_.program();
    std::vector<Diagnostic> found = explain_host_code(adapter_);
    const auto add = [&found](const std::vector<Diagnostic>& more) {
      found.insert(found.end(), more.begin(), more.end());
    };
    if (settings_.relocatable) {  // It may be a library.
      for (auto& diagnostic : found) diagnostic.severity = Severity::warning;
    }
    if (const auto* code = adapter_.code()) {
      add(explain_kernel_calls(program, *code));
      add(explain_host_macros(adapter_, options_));
      add(explain_shared_classes(adapter_));
      if (!settings_.is_linked) add(explain_shared_pointers(program, *code));
    }
    if (bench_.facts.empty()) add(explain_missing_facts(program));
    const auto is_kernel = [](const Symbol& symbol) { return symbol.kind == Symbol::Kind::kernel; };
    if (options_.kernels.empty() && !settings_.is_linked &&
        std::none_of(unit_.symbols.begin(), unit_.symbols.end(), is_kernel))
      add(explain_missing_instances(adapter_, unit_.names.refusals));
    if (has_error(found)) {
      std::erase_if(found, [](const Diagnostic& diagnostic) {
        return diagnostic.severity != Severity::error;
      });
      throw Error(std::move(found), unit_.log);
    }
    unit_.warnings.insert(unit_.warnings.end(), found.begin(), found.end());
  }

  void dump_compiled_text() {
    if (!bench_.dump || adapter_.code() == nullptr) return;
    const auto& files = adapter_.program().files();
    for (const auto& text : adapter_.input().texts) {
      if (std::any_of(files.begin(), files.end(),
                      [&text](const auto& file) { return text.name.starts_with(file.name()); }))
        bench_.dump.write("compiled/" + text.name, text.text);
    }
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
    auto namespaces = adapter_.outline().namespaces;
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
    auto input = input_for(settings, !probes.empty());
    ask_for_debug_types(input);
    for (const auto& probe : probes) input.name_expressions.push_back(probe.expression);
    return input;
  }

  /// Withdraws the probes that name nothing.
  NvrtcOutput compile_for_types(std::vector<DeclarationProbe>& probes) {
    for (;;) {
      auto output = run_nvrtc(input_for_types(probes));
      if (output.status == 0 || probes.empty()) return output;
      const auto is_wrong = [errors = errors_in(output.log)](const DeclarationProbe& probe) {
        return std::any_of(errors.begin(), errors.end(), [&probe](const LogMessage& error) {
          return is_about_expression(error, probe.expression);
        });
      };
      if (std::erase_if(probes, is_wrong) == 0) probes.clear();
    }
  }

  const Source& source_;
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
