#include "compile/adapt/device_macros.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::string_view fact_prefix = "CUKILN_";

bool may_read_fact(const Outline& outline, std::string_view macro) {
  if (outline.computes_include) return true;  // That header has not been scanned.
  // The start of a name counts too, as ## may complete it.
  for (auto size = fact_prefix.size(); size <= macro.size(); ++size) {
    if (outline.words.contains(macro.substr(0, size))) return true;
  }
  return false;
}

bool provides_for_absence(const SourceFiles::File& file, const std::string& macro) {
  constexpr std::array forms{"def {}", "defined {}", "defined({}", "defined ({}", "define {}"};
  return std::any_of(forms.begin(), forms.end(), [&](const char* form) {
    return contains(file.text(), fmt::format(fmt::runtime(form), macro));
  });
}

}  // namespace

std::optional<NamedText> device_header(const SourceFiles& program, const Options& options,
                                       const DeviceFacts& facts, Dependencies& dependencies) {
  auto option_words = join(options.kernels) + join(options.nvrtc_options);
  for (const auto& define : options.defines) option_words += define.value.text();
  std::string text;
  for (const auto& fact : facts) {
    const auto& macro = fact.first;
    const auto reads = [&macro](const auto& file) { return may_read_fact(file.outline, macro); };
    const auto overrides = [&macro](const Define& define) { return define.name == macro; };
    if (std::any_of(options.defines.begin(), options.defines.end(), overrides) ||
        (std::none_of(program.files().begin(), program.files().end(), reads) &&
         !contains(option_words, macro)))
      continue;
    dependencies.note_device(macro, fact.second);
    text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", macro, fact.second);
  }
  if (text.empty()) return std::nullopt;
  return NamedText{std::string(library_prefix) + "device_facts", text};
}

std::vector<Diagnostic> explain_missing_facts(const SourceFiles& program) {
  std::vector<Diagnostic> warnings;
  const auto& files = program.files();
  for (std::size_t index = 0; index < files.size(); ++index) {
    for (const auto word : files[index].outline.tested) {
      if (!word.starts_with(fact_prefix) || !is_device_fact(word)) continue;
      const std::string macro(word);
      if (std::any_of(files.begin(), files.end(),
                      [&macro](const auto& file) { return provides_for_absence(file, macro); }))
        continue;
      warnings.push_back(at(program.place({index, files[index].offset_of(word)}),
                            {.severity = Severity::warning,
                             .code = code::compile_warning,
                             .message = macro + " is not defined, so it counts as 0 here",
                             .fix = fix_for_missing_fact(macro)}));
    }
  }
  return warnings;
}

std::string fix_for_missing_fact(std::string_view macro) {
  return fmt::format(
      "a named target is no device: compile with an Engine, or define it (Options::defines, or "
      "-D {}=VALUE)",
      macro);
}

}  // namespace cukiln::detail
