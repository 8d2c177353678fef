#include "compile/request/raw_options.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

std::string_view without_dashes(std::string_view option) {
  return option.substr(std::min(option.find_first_not_of("- "), option.size()));
}

std::string_view name_of_option(std::string_view option) {
  option = without_dashes(option);
  return option.substr(0, option.find_first_of("= "));
}

}  // namespace

bool is_option(std::string_view option, OptionNames names) {
  return std::find(names.begin(), names.end(), name_of_option(option)) != names.end();
}

bool is_on(const std::vector<std::string>& options, OptionNames names) {
  return std::any_of(options.begin(), options.end(), [names](const std::string& option) {
    return is_option(option, names) && !option.ends_with("false");
  });
}

std::vector<std::string> values_of(const std::vector<std::string>& options, OptionNames names) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const auto name : names) {
      if (!options[i].starts_with(name)) continue;
      auto value = trim(std::string_view(options[i]).substr(name.size()));
      if (value.starts_with('=')) value.remove_prefix(1);
      if (value.empty() && i + 1 < options.size()) value = options[++i];
      values.emplace_back(value);
      break;
    }
  }
  return values;
}

std::string_view value_of_option(std::string_view option) {
  option = without_dashes(option);
  return trim(option.substr(std::min(name_of_option(option).size() + 1, option.size())));
}

std::vector<std::string> whole_options(const std::vector<std::string>& options) {
  std::vector<std::string> whole;
  bool awaits_value = false;
  for (const auto& word : options) {
    if (awaits_value || (!whole.empty() && !trim(word).starts_with('-'))) {
      whole.back() += (whole.back().size() == 2 ? "" : "=") + word;
    } else {
      whole.push_back(word);
    }
    awaits_value = is_option(word, {"Xptxas", "ptxas-options"}) && value_of_option(word).empty();
  }
  return whole;
}

std::string setting_of(const std::string& option) {
  for (const auto& macro : values_of({option}, {"--define-macro", "--undefine-macro", "-D", "-U"}))
    return "D" + macro.substr(0, macro.find_first_of("(="));
  const bool adds_up = is_option(option, {"Xptxas", "ptxas-options", "include-path", "pre-include",
                                          "include", "diag-suppress", "diag-warn", "diag-error"});
  return adds_up ? option : std::string(name_of_option(option));
}

}  // namespace cukiln::detail
