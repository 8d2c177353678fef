#include "compile/request/source_defaults.hpp"

#include <set>

#include "compile/request/parse_define.hpp"
#include "compile/request/raw_options.hpp"
#include "compile/request/source_editor.hpp"

namespace cukiln::detail {

Options with_defaults_of(const Source& source, Options options, const DeviceFacts& facts) {
  const auto& [defines, nvrtc_options] = SourceEditor::defaults_of(source);
  if (defines.empty() && nvrtc_options.empty()) return options;
  const auto macro = [](const std::string& text) {
    return "D" + text.substr(0, text.find_first_of("(="));
  };
  std::set<std::string> given;
  for (const auto& define : options.defines) given.insert(macro(define.name));
  for (const auto& [name, value] : facts) given.insert(macro(name));
  for (const auto& option : whole_options(options.nvrtc_options)) given.insert(setting_of(option));

  std::vector<Define> own_defines;
  for (const auto& text : defines) {
    if (!given.contains(macro(text))) own_defines.push_back(parse_define(text));
  }
  auto own_options = whole_options(nvrtc_options);
  std::erase_if(own_options,
                [&given](const auto& option) { return given.contains(setting_of(option)); });
  options.defines.insert(options.defines.begin(), own_defines.begin(), own_defines.end());
  options.nvrtc_options.insert(options.nvrtc_options.begin(), own_options.begin(),
                               own_options.end());
  return options;
}

}  // namespace cukiln::detail
