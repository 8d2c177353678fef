#include "compile/adapt/library_parts.hpp"

#include "compile/adapt/library_tables.hpp"
#include "compile/scan/tokens.hpp"
#include "image/source_map.hpp"
#include "standard_sources.hpp"

namespace cukiln::detail {
namespace {

void index_std_names(std::string_view part, std::string_view text, LibraryParts& parts) {
  const auto tokens = tokenize(text);
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const auto word = tokens[i].text;
    if (!tokens[i].is_word() || word.starts_with("__") || is_keyword(word)) continue;
    if (i >= 4 && tokens[i - 1].text == "::" && tokens[i - 4].text == "cuda") continue;
    // The members of numeric_limits are no names of std.
    if (part == "numeric_limits" && !contains(word, "_style") && !word.starts_with("round_to") &&
        word != part)
      continue;
    if (is_listed(word, "std cuda type value value_type size begin initializer_list move"))
      continue;
    // The other parts use the names of these two, and traits uses those of stddef.
    auto& home = parts.std_names.try_emplace(word, part).first->second;
    if (part == "stddef" || (part == "traits" && home != "stddef")) home = part;
  }
}

LibraryParts index_parts() {
  LibraryParts parts;
  for (const auto& [file, text] : standard_sources::files) {
    const auto part = file.substr(0, file.find('.'));
    parts.texts.emplace(part, text);
    if (contains(text, "namespace std") && part != "streams") index_std_names(part, text, parts);
    if (contains(text, "extern \"C++\"") || part == "assert") continue;
    const bool unasked = !is_listed(part, "stdint inttypes float handles");
    for (auto rest = text; !rest.empty();) {
      const auto line = take_line(rest);
      if (const auto name = name_defined_by(line); !name.empty() && !line.starts_with("using")) {
        auto& definition =
            parts.definitions.try_emplace(name, LibraryDefinition{line, part}).first->second;
        definition.unasked |= unasked;
      }
    }
  }
  return parts;
}

}  // namespace

std::string_view LibraryParts::part_of_std(std::string_view name) const {
  auto found = std_names.find(name);
  if (found != std_names.end()) return found->second;
  found = std_names.find(without_trait_suffix(name));
  if (found != std_names.end() && found->second == "traits") return found->second;
  found = std_names.find(name.substr(0, name.size() - 1));
  return name.ends_with('f') && found != std_names.end() && found->second == "cmath" ? "cmath" : "";
}

const LibraryParts& library_parts() {
  static const auto parts = index_parts();
  return parts;
}

std::string_view name_defined_by(std::string_view line) {
  line = trim(line);
  if (line.starts_with('#')) {
    line = trim(line.substr(1));
    return line.starts_with("define ") && !line.ends_with('\\') ? word_at(trim(line.substr(7)), 0)
                                                                : "";
  }
  if (!line.ends_with(';')) return {};
  if (line.starts_with("using ") && contains(line, "=")) return word_at(line, 6);
  return line.starts_with("typedef ") ? word_at(line, line.rfind(' ') + 1) : "";
}

std::string path_of_part(std::string_view part) {
  return std::string(library_prefix).append(part);
}

std::string include_of(std::string_view part) {
  return fmt::format("#include <{}>\n",
                     part.ends_with(".h") ? std::string(part) : path_of_part(part));
}

}  // namespace cukiln::detail
