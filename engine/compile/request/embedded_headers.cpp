#include "compile/request/embedded_headers.hpp"

#include <map>
#include <set>

#include "compile/request/source_defaults.hpp"
#include "compile/request/source_editor.hpp"
#include "compile/request/tool_options.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// The file names, without directories, that the text may include; nothing if that takes a
/// preprocessor to tell. A cache hit pays for this, so it does not tokenize, and errs toward more.
std::optional<std::vector<std::string>> included_file_names(std::string_view text) {
  constexpr std::string_view word = "include";
  constexpr std::size_t longest_path = 4096;
  std::vector<std::string> names;
  for (auto at = text.find(word); at != text.npos; at = text.find(word, at + word.size())) {
    const auto before = at > 0 ? text.find_last_not_of(" \t", at - 1) : text.npos;
    if (before == text.npos) continue;
    const bool is_directive = text[before] == '#' || text[before] == '\n' || text[before] == '\r' ||
                              text.substr(0, before + 1).ends_with("*/");
    if (!is_directive && !text.substr(0, at).ends_with("__has_")) continue;
    const auto open = text.find_first_not_of(" \t(", at + word.size());
    if (open == text.npos) break;
    if (text[open] != '"' && text[open] != '<') return std::nullopt;
    const auto rest = text.substr(open + 1, longest_path);
    names.push_back(file_name_of(std::string(rest.substr(0, rest.find_first_of("\">\n")))));
  }
  return names;
}

}  // namespace

void adopt_carried_headers(const Source& source, Options& options) {
  if (options.link.empty() && options.headers.empty() && SourceEditor::headers_of(source).empty())
    return;
  std::vector<Source> pending = options.link;
  pending.push_back(source);
  pending.insert(pending.end(), options.headers.begin(), options.headers.end());

  std::set<std::string> given;
  for (const auto& header : options.headers) given.insert(joined_path("", header.name()));
  std::multimap<std::string, const Source*> offered;  // By file name.
  std::set<const Source*> lists;
  for (const auto& carrier : pending) {
    const auto headers = SourceEditor::headers_of(carrier);
    if (!lists.insert(headers.data()).second) continue;
    for (const auto& header : headers) {
      if (header.name() != source.name() && !given.contains(joined_path("", header.name())))
        offered.emplace(file_name_of(header.name()), &header);
    }
  }

  std::map<std::string, const Source*> adopted;
  const auto adopt = [&](auto first, auto last) {
    for (auto entry = first; entry != last; ++entry) {
      const auto& header = *entry->second;
      const auto [known, is_new] = adopted.emplace(joined_path("", header.name()), &header);
      if (is_new) pending.push_back(header);
      if (known->second->content() == header.content()) continue;
      fail(code::invalid_option,
           fmt::format("the sources carry two different headers named '{}'", header.name()),
           "rename one, embed them under a common BASE_DIR, or pass the one to use in "
           "Options::headers");
    }
    offered.erase(first, last);
  };
  const auto adopt_all = [&] {
    // An embedded binary is no header, and as one it would be refused.
    std::erase_if(offered, [](const auto& entry) {
      return entry.second->content().find('\0') != std::string::npos;
    });
    adopt(offered.begin(), offered.end());
  };
  // A header that is not in memory may include any of them.
  if (options.find_header || !include_directories_of(options).empty() ||
      !pre_includes_of(with_defaults_of(source, options, {})).empty() || !source.path().empty())
    adopt_all();
  for (std::size_t i = 0; i < pending.size() && !offered.empty(); ++i) {
    const auto names = included_file_names(pending[i].content());
    if (!names) adopt_all();
    for (const auto& name : names.value_or(std::vector<std::string>{}))
      adopt(offered.lower_bound(name), offered.upper_bound(name));
  }
  for (const auto& [name, header] : adopted) options.headers.push_back(*header);
}

}  // namespace cukiln::detail
