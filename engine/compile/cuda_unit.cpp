#include <algorithm>
#include <utility>

#include "compile/cubin.hpp"
#include "compile/explain.hpp"
#include "compile/nvrtc.hpp"
#include "compile/signatures.hpp"
#include "compile/unit.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// NVRTC puts name expression i on line i + 2 of this file.
constexpr std::string_view name_expression_file = "__nv_name_map";

bool is_in_name_expression(const LogMessage& message) {
  return message.file.ends_with(name_expression_file);
}

/// Whether a name can stand in a name expression without reaching beyond it.
bool is_expression(std::string_view name) {
  return !name.starts_with("_Z") && name.find_first_of(";#\"\\") == std::string_view::npos &&
         !contains(name, "/*") && !contains(name, "//");
}

/// Each name expression is a request that may be withdrawn: a wrong one fails the whole compile.
struct Request {
  std::string name;
  std::string expression;
};

class CudaCompile {
 public:
  CudaCompile(const Source& source, const Options& options, CodeSettings settings,
              const Toolkit& toolkit, const Dump& dump)
      : options_(options),
        settings_(settings),
        toolkit_(toolkit),
        program_(source, options, toolkit.headers().directories, dump) {
    unit_.origin.name = source.name();
    unit_.architecture = settings.architecture;
    unit_.names.templates = program_.outline().templates;
  }

  Unit run() && {
    const auto& outline = program_.outline();
    for (const auto& name : options_.kernels) {
      if (!outline.overloaded.contains(name) && !outline.templates.contains(name)) request(name);
    }
    for (const auto& name : outline.kernels) request(name);

    // LTO yields no PTX, and without PTX nothing could be checked: so it is a compile of its own.
    const bool lto = std::exchange(settings_.lto, false);
    auto output = compile();
    unit_.warnings = explain(output);
    if (output.status != 0) fail_with(output);
    unit_.needs_linking = settings_.relocatable;
    unit_.cubin = std::move(output.cubin);
    unit_.log = std::move(output.log);
    read_symbols();
    read_answers(output);
    probe_remaining_kernels();
    if (lto) {
      settings_.lto = true;
      output = compile();
      if (output.status != 0) fail_with(output);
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

  /// Runs NVRTC until it succeeds or nothing is left to change. Once is the rule.
  NvrtcOutput compile() {
    for (;;) {
      auto texts = program_.texts();
      auto arguments = nvrtc_arguments(options_, settings_, toolkit_);
      if (!requests_.empty()) {
        texts.push_back(probe_header());
        arguments.push_back("--pre-include=" + texts.back().name);
      }
      std::vector<std::string> expressions;
      expressions.reserve(requests_.size());
      for (const auto& entry : requests_) expressions.push_back(entry.expression);
      auto output = run_nvrtc(toolkit_, texts, arguments, expressions);
      if (output.status == 0 || !prepare_retry(output.log)) return output;
    }
  }

  bool prepare_retry(const std::string& log) {
    auto errors = parse_log(log);
    std::erase_if(errors,
                  [](const LogMessage& message) { return message.severity != Severity::error; });
    for (const auto& error : errors) {
      if (const auto header = missing_header_of(error); !header.empty())
        return program_.fetch_header(header);
      if (!settings_.relocatable && (contains(error.text, "Unresolved extern") ||
                                     contains(error.text, "device-side kernel launch") ||
                                     contains(error.text, "separate compilation"))) {
        return settings_.relocatable = true;
      }
    }
    if (!errors.empty() && std::all_of(errors.begin(), errors.end(), is_in_name_expression))
      return withdraw(errors);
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

  std::vector<Diagnostic> explain(const NvrtcOutput& output) {
    unit_.origin.ptx = output.ptx;
    unit_.origin.sources = program_.sources();
    auto messages = parse_log(output.log);
    std::erase_if(messages, [](const LogMessage& message) {
      return is_in_name_expression(message) || is_probe(message.file);
    });
    std::vector<Diagnostic> diagnostics;
    for (const auto& message : most_telling(std::move(messages))) {
      if (message.tool == LogMessage::Tool::front_end) {
        diagnostics.push_back(explain_front_end(message, program_.sources(), options_, toolkit_));
      } else if (output.status == NvrtcApi::invalid_option) {
        diagnostics.push_back({message.severity, code::invalid_option, "NVRTC: " + message.text});
        diagnostics.back().fix =
            "correct or remove it, and give each option as an element of its own";
      } else {
        diagnostics.push_back(explain_back_end(message, unit_.origin, settings_.architecture));
        if (diagnostics.back().code == code::link_error)
          diagnostics.back().code = code::compile_error;
      }
    }
    const auto mismatch = toolkit_.header_mismatch();
    if (mismatch && !program_.outline().includes.empty()) diagnostics.push_back(*mismatch);
    return diagnostics;
  }

  [[noreturn]] void fail_with(const NvrtcOutput& output) {
    auto diagnostics = explain(output);
    if (!has_error(diagnostics)) {
      std::string_view log = trim(output.log);
      diagnostics.push_back(
          {.code = output.status == NvrtcApi::builtins_failure ? code::missing_toolkit
                                                               : code::compile_error,
           .message =
               fmt::format("NVRTC failed ({}): {}",
                           toolkit_.nvrtc().nvrtcGetErrorString(output.status), take_line(log)),
           .file = unit_.origin.name,
           .fix = "read NVRTC's log (Error::log, or --verbose), and run 'cukiln doctor'"});
    }
    throw Error(std::move(diagnostics), output.log);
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
  const Toolkit& toolkit_;
  Program program_;
  std::vector<Request> requests_;
  std::set<std::string> requested_;
  Unit unit_;
};

}  // namespace

Unit compile_cuda(const Source& source, const Options& options, CodeSettings settings,
                  const Toolkit& toolkit, const Dump& dump) {
  return CudaCompile(source, options, settings, toolkit, dump).run();
}

}  // namespace cukiln::detail
