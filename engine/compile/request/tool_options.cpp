#include "compile/request/tool_options.hpp"

#include <algorithm>
#include <map>

#include "compile/request/raw_options.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

const OptionNames relocatable_names{"rdc", "relocatable-device-code", "dc", "device-c"};
const OptionNames lto_names{"dlto", "dlink-time-opt"};

bool has_line_break(std::string_view text) {
  return text.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos;
}

bool is_macro_name(std::string_view name) {
  const auto word = name.substr(0, name.find('('));
  const auto parameters = name.substr(word.size());
  return !word.empty() && !is_digit(word[0]) &&
         std::all_of(word.begin(), word.end(), is_word_character) &&
         (parameters.empty() ||
          (parameters.ends_with(')') && !contains(parameters, "=") && !has_line_break(parameters)));
}

void validate_define(const Define& define) {
  if (!is_macro_name(define.name)) {
    fail(code::invalid_option, fmt::format("'{}' is not a macro name", define.name),
         "use letters, digits and underscores, and give the value separately");
  }
  if (has_line_break(define.value.text()) || define.value.text().ends_with('\\')) {
    fail(code::invalid_option,
         fmt::format("the value of {} does not stay on one line", define.name),
         "remove the line break, NUL or final backslash, or put the text in a header");
  }
}

/// Whether a macro is meant for NVRTC's built-in header, and so must be defined before it.
bool configures_nvrtc(const Define& define) {
  return define.name == "NDEBUG" || define.name.starts_with("__") ||
         define.name.starts_with("CUDA");
}

std::string header_name_of(const Define& define) {
  return std::string(define_prefix) + define.name.substr(0, define.name.find('('));
}

/// The options of the assembler, which may come through either tool.
std::vector<std::string> assembler_words(const std::vector<std::string>& options) {
  std::vector<std::string> words;
  for (const auto& option : whole_options(options)) {
    if (is_option(option, {"maxrregcount"}))
      words.push_back(fmt::format("--maxrregcount={}", value_of_option(option)));
    if (!is_option(option, {"Xptxas", "ptxas-options"})) continue;
    std::vector<std::string> parts;
    for (auto rest = value_of_option(option); !rest.empty();) {
      const auto end = std::min(rest.find_first_of(", "), rest.size());
      if (end > 0) parts.emplace_back(rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    for (auto& part : whole_options(parts)) words.push_back(std::move(part));
  }
  return words;
}

bool is_true(std::string_view value) {
  return value == "true" || value == "1";
}

/// Under LTO the linker generates the code, and knows nothing of what NVRTC was told.
std::vector<std::string> code_options_for_linker(const Options& options) {
  std::map<std::string, std::string> values;
  if (options.fast_math || is_on(options.nvrtc_options, {"use_fast_math"}))
    values = {{"ftz", "1"}, {"prec-div", "0"}, {"prec-sqrt", "0"}, {"fma", "1"}};
  for (const auto& option : whole_options(options.nvrtc_options)) {
    const auto name = setting_of(option);
    const std::string value(value_of_option(option));
    if (is_listed(name, "ftz prec-div prec-sqrt fmad"))
      values[name == "fmad" ? "fma" : name] = is_true(value) ? "1" : "0";
    if (is_listed(name, "Ofast-compile Ofc split-compile jump-table-density jtd"))
      values[name == "Ofc" ? "Ofast-compile" : name == "jtd" ? "jump-table-density" : name] = value;
  }
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const auto& [name, value] : values) words.push_back(fmt::format("-{}={}", name, value));
  return words;
}

/// Without LTO, NVRTC generates and assembles the code, so it gets what the linker was told of
/// that.
std::vector<std::string> raw_options_for_nvrtc(const Options& options) {
  std::vector<std::string> inherited;
  for (const auto& word : assembler_words(options.linker_options))
    inherited.push_back(is_option(word, {"maxrregcount"}) ? word : "-Xptxas=" + word);
  for (const auto& option : options.linker_options) {
    if (!is_option(option, {"fma", "ftz", "prec-div", "prec-sqrt"})) continue;
    const auto name = setting_of(option);
    inherited.push_back(
        fmt::format("--{}={}", name == "fma" ? "fmad" : name, is_true(value_of_option(option))));
  }
  if (inherited.empty()) return options.nvrtc_options;
  auto words = whole_options(options.nvrtc_options);
  for (auto& word : inherited) {
    std::erase_if(words,
                  [&word](const std::string& own) { return setting_of(own) == setting_of(word); });
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace

std::vector<Source> define_headers(const Options& options) {
  std::vector<Source> headers;
  for (const auto& define : options.defines) {
    if (configures_nvrtc(define)) continue;
    Source header(header_name_of(define),
                  fmt::format("#define {} {}\n", define.name, define.value.text()));
    // As with -D, the last of several definitions holds.
    std::erase_if(headers,
                  [&header](const Source& earlier) { return earlier.name() == header.name(); });
    headers.push_back(header);
  }
  return headers;
}

void validate_options(const Options& options) {
  for (const auto& define : options.defines) validate_define(define);
  for (const auto* list :
       {&options.kernels, &options.include_dirs, &options.nvrtc_options, &options.linker_options}) {
    for (const auto& word : *list) {
      if (!trim(word).empty() && !has_line_break(word)) continue;
      fail(code::invalid_option,
           fmt::format(
               "the kernel name, directory or option '{}' is empty or has a line break or NUL",
               word),
           "give each as one line of text");
    }
  }
  for (const auto* list : {&options.nvrtc_options, &options.linker_options}) {
    if (!is_on(*list, {"arch", "gpu-architecture"})) continue;
    fail(code::invalid_option, "the architecture cannot be set by a raw option",
         "leave it out: an Engine compiles for its device, and Compiler::compile and --arch take a "
         "target");
  }
}

void ask_for_quick_build(Options& options) {
  options.nvrtc_options.emplace_back("--Ofast-compile=max");
  // Such code takes more registers. With 64, a block of any size has room.
  const auto given = assembler_options_of(options);
  if (std::none_of(given.begin(), given.end(),
                   [](const auto& word) { return is_option(word, {"maxrregcount"}); }))
    options.nvrtc_options.emplace_back("--maxrregcount=64");
}

bool asks_for_relocatable(const Options& options) {
  return is_on(options.nvrtc_options, relocatable_names);
}

bool asks_for_lto(const Options& options) {
  return options.lto || is_on(options.nvrtc_options, lto_names) ||
         is_on(options.linker_options, {"lto"});
}

bool asks_for_default_device(const Options& options) {
  return is_on(options.nvrtc_options, {"default-device", "device-as-default-execution-space"});
}

bool asks_for_precompiled_headers(const Options& options) {
  return is_on(options.nvrtc_options, {"pch", "create-pch", "use-pch"});
}

bool remove_debugging_options(std::vector<std::string>& arguments) {
  const bool debugs = is_on(arguments, {"G", "device-debug"});
  std::erase_if(arguments, [](const std::string& option) {
    return is_option(option, {"G", "device-debug", "lineinfo", "generate-line-info", "dopt", "Ofc",
                              "Ofast-compile", "pch", "create-pch", "use-pch"});
  });
  return debugs;
}

std::vector<std::string> values_among_raw_options(const Options& options) {
  std::vector<std::string> values;
  for (const auto* list : {&options.nvrtc_options, &options.linker_options}) {
    for (const auto& option : *list) {
      if (!option.starts_with('-')) values.push_back(option);
      for (auto at = option.find_first_of("=, "); at != std::string::npos;
           at = option.find_first_of("=, ", at + 1))
        values.push_back(option.substr(at + 1));
    }
  }
  return values;
}

std::vector<std::string> include_directories_of(const Options& options) {
  auto directories = options.include_dirs;
  for (auto& directory : values_of(options.nvrtc_options, {"--include-path", "-I"}))
    directories.push_back(std::move(directory));
  return directories;
}

std::vector<std::string> pre_includes_of(const Options& options) {
  return values_of(options.nvrtc_options, {"--pre-include", "-include"});
}

Options code_generation_options(const Options& options) {
  Options result{.fast_math = options.fast_math};
  for (const auto& option : whole_options(raw_options_for_nvrtc(options))) {
    if (is_option(option, {"use_fast_math", "ftz", "prec-div", "prec-sqrt", "fmad", "maxrregcount",
                           "Xptxas", "ptxas-options"})) {
      result.nvrtc_options.push_back(option);
    }
  }
  return result;
}

std::vector<std::string> nvrtc_arguments(const Options& options, const CodeSettings& settings,
                                         const Toolkit& toolkit) {
  // Only the verbose assembler tells how many registers spill.
  std::vector<std::string> words{
      "-arch=" + to_string(settings.architecture, settings.ptx_only ? "compute_" : "sm_"),
      "--ptxas-options=-v"};
  // NVRTC's own cache initializes the driver, and drops the log on a hit.
  if (toolkit.info().abilities.no_cache) words.emplace_back("--no-cache");
  if (settings.relocatable) words.emplace_back("-rdc=true");
  if (settings.lto) words.emplace_back("-dlto");
  if (settings.line_info && !is_on(options.nvrtc_options, {"G", "device-debug"})) {
    words.emplace_back("-lineinfo");
    // Reports take their lines from the PTX.
    if (toolkit.info().abilities.crashes_on_lines && !settings.ptx_only && !settings.lto)
      words.emplace_back("-Xptxas=--suppress-debug-info");
  }
  if (options.fast_math) words.emplace_back("--use_fast_math");
  for (const auto& define : options.defines) {
    words.push_back(configures_nvrtc(define)
                        ? fmt::format("-D{}={}", define.name, define.value.text())
                        : "--pre-include=" + header_name_of(define));
  }
  for (const auto& directory : options.include_dirs) words.push_back("-I" + directory);
  for (const auto& option : raw_options_for_nvrtc(options)) {
    if (!is_option(option, relocatable_names) && !is_option(option, lto_names) &&
        !(settings.cpp20 && is_option(option, {"std"})))
      words.push_back(option);
  }
  if (settings.cpp20) words.emplace_back("-std=c++20");
  for (const auto& directory : toolkit.headers().directories) words.push_back("-I" + directory);
  return words;
}

std::vector<std::string> linker_arguments(const Options& options, const CodeSettings& settings,
                                          const LinkerAbilities& linker) {
  std::vector<std::string> words{"-arch=" + to_string(settings.architecture), "-Xptxas=-v"};
  if (linker.no_cache) words.emplace_back("-no-cache");
  if (settings.lto) words.emplace_back("-lto");
  if (is_on(options.nvrtc_options, {"G", "device-debug"})) {
    words.emplace_back("-g");
  } else if (settings.line_info ||
             is_on(options.nvrtc_options, {"lineinfo", "generate-line-info"})) {
    words.emplace_back("-lineinfo");
  }
  auto inherited = settings.lto ? code_options_for_linker(options) : std::vector<std::string>();
  for (const auto& word : assembler_words(options.nvrtc_options))
    inherited.push_back(is_option(word, {"maxrregcount"})
                            ? fmt::format("-maxrregcount={}", value_of_option(word))
                            : "-Xptxas=" + word);
  for (auto& word : inherited) {
    const auto overrides = [&word](const std::string& own) {
      return setting_of(own) == setting_of(word);
    };
    if (std::none_of(options.linker_options.begin(), options.linker_options.end(), overrides))
      words.push_back(std::move(word));
  }
  for (const auto& option : options.linker_options) {
    if (!is_option(option, {"lto"})) words.push_back(option);
  }
  return words;
}

std::optional<std::vector<std::string>> assembler_arguments(const Options& options,
                                                            const CodeSettings& settings) {
  if (asks_for_relocatable(options)) return std::nullopt;
  std::vector<std::string> words;
  for (const auto& word : linker_arguments(options, settings, {})) {
    if (is_option(word, {"arch", "no-cache"}) || word == "-Xptxas=-v") continue;
    if (word == "-g" || word == "-lineinfo") {
      words.push_back(word);
    } else if (is_option(word, {"Xptxas", "maxrregcount"}) && contains(word, "=")) {
      for (auto& part : assembler_words({word})) words.push_back(std::move(part));
    } else {
      return std::nullopt;
    }
  }
  return words;
}

std::string float_modes_of(const Options& options) {
  auto given = code_options_for_linker(options);
  given.insert(given.end(), options.linker_options.begin(), options.linker_options.end());
  const auto value = [&given](std::string_view name, bool is_set) {
    for (const auto& option : given) {
      if (is_option(option, {name})) is_set = is_true(value_of_option(option));
    }
    return is_set ? 1 : 0;
  };
  return fmt::format("-ftz={} -prec_div={} -prec_sqrt={} -fmad={} ", value("ftz", false),
                     value("prec-div", true), value("prec-sqrt", true), value("fma", true));
}

std::vector<std::string> assembler_options_of(const Options& options) {
  auto words = assembler_words(options.nvrtc_options);
  for (auto& word : assembler_words(options.linker_options)) words.push_back(std::move(word));
  std::erase_if(words, [](const std::string& word) {
    return is_option(word, {"v", "verbose", "w", "Werror"}) || contains(word, "warn");
  });
  return words;
}

std::vector<const char*> c_strings(const std::vector<std::string>& words) {
  std::vector<const char*> pointers;
  pointers.reserve(words.size());
  for (const auto& word : words) pointers.push_back(word.c_str());
  return pointers;
}

}  // namespace cukiln::detail
