#include "service/bundle/hidden_paths.hpp"

#include <algorithm>
#include <span>

#include "compile/request/tool_options.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view toolkit_alias = "/cuda";

/// Gives each directory that a compile used a short name of its own: "/1", "/cuda/2".
class Aliases {
 public:
  explicit Aliases(const Recipe& recipe) {
    const auto& [source, options, destination] = recipe.request;
    const auto add_directory = [&](const std::string& path, std::string_view parent = "") {
      add(joined_path(recipe.directory, path + "/"), parent);
      if (path.starts_with('/')) add(path, parent);
    };
    add_directory(recipe.directory);
    for (const auto* list : {&options.headers, &options.link}) {
      for (const auto& other : *list) add_directory(directory_of(other.name()));
    }
    add_directory(directory_of(source.name()));
    add(directory_of(source.path()), "");
    for (const auto& unit : options.link) add(directory_of(unit.path()), "");
    if (!options.dump_dir.empty()) add_directory(options.dump_dir);
    for (const auto& [question, answer] :
         recipe.result ? recipe.result->dependencies.answers() : Dependencies::Answers()) {
      const auto& [look, subject] = question;
      if (look == Dependencies::Look::installed)
        add_directory(directory_of(subject), toolkit_alias);
      if (look == Dependencies::Look::content) add_directory(directory_of(subject));
    }
    for (const auto& directory : include_directories_of(options)) add_directory(directory);
  }

  /// The longest of the directories that `text` starts with, and its alias. Null if there is none.
  const std::pair<const std::string, std::string>* find(std::string_view text) const {
    constexpr std::size_t longest_path = 4096;
    const auto path =
        text.substr(0, longest_path)
            .substr(0, text.substr(0, longest_path).find_first_of(std::string_view("\0\"\n", 3)));
    for (auto end = path.size(); end != std::string_view::npos && end > 0;
         end = path.rfind('/', end - 1)) {
      if (const auto found = aliases_.find(path.substr(0, end)); found != aliases_.end())
        return &*found;
    }
    return nullptr;
  }

  std::string apply(const std::string& path) const {
    const auto* found = find(path);
    return found != nullptr ? found->second + path.substr(found->first.size()) : path;
  }

 private:
  void add(std::string directory, std::string_view parent) {
    while (directory.ends_with('/')) directory.pop_back();
    // A shorter one tells nothing, and could be met by chance.
    if (directory.size() < 4) return;
    const auto alias =
        aliases_.try_emplace(directory, fmt::format("{}/{}", parent, aliases_.size()))
            .first->second;
    std::string escaped;  // Line information has the bytes outside ASCII in octal.
    for (const unsigned char c : directory) {
      escaped += c < ' ' || c > '~' ? fmt::format("\\{:03o}", c)
                                    : std::string(c == '\\' ? 2 : 1, static_cast<char>(c));
    }
    aliases_.try_emplace(escaped, alias);
  }

  std::map<std::string, std::string, std::less<>> aliases_;
};

/// Nothing may move in these, so a directory gives way to its alias and slashes.
void hide_in_tables(std::span<char> bytes, const Aliases& aliases) {
  const std::string_view text(bytes.data(), bytes.size());
  for (auto at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    const auto* found = aliases.find(text.substr(at));
    if (found == nullptr) continue;
    auto alias = found->second;
    alias.resize(found->first.size(), '/');
    std::copy(alias.begin(), alias.end(), bytes.begin() + at);
    at += alias.size() - 1;
  }
}

/// A string that names a file becomes the file's name. That also stays where it was, as code may
/// point there.
void hide_in_data(std::span<char> bytes, const Aliases& aliases) {
  const std::string_view text(bytes.data(), bytes.size());
  for (auto at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    if (aliases.find(text.substr(at)) == nullptr) continue;
    const std::string path(text.substr(at, text.find('\0', at) - at));
    if (!is_file(path)) continue;
    const auto name = file_name_of(path);
    const auto room = path.size() - name.size();
    auto start = name.size() + 1 < room ? name : std::string();
    start.resize(room - 1, start.empty() ? '/' : '\0');
    std::copy(start.begin(), start.end(), bytes.begin() + at);
    at += path.size();
  }
}

/// The bytes of "47, 104"; nothing if there is anything else.
std::optional<std::string> bytes_in_list(std::string_view list) {
  std::string bytes;
  while (!list.empty()) {
    const auto comma = std::min(list.find(','), list.size());
    const auto number = parse_unsigned(trim(list.substr(0, comma)));
    if (!number || *number > 0xFF) return std::nullopt;
    bytes += static_cast<char>(*number);
    list.remove_prefix(std::min(comma + 1, list.size()));
  }
  return bytes;
}

std::string hidden_in_line(std::string_view line, const Aliases& aliases) {
  const auto around = [line](std::string_view part, const std::string& replacement) {
    const auto start = static_cast<std::size_t>(part.data() - line.data());
    return fmt::format("{}{}{}", line.substr(0, start), replacement,
                       line.substr(start + part.size()));
  };
  if (const auto path = between(line, "\"", "\""); trim(line).starts_with(".file") && !path.empty())
    return around(path, aliases.apply(std::string(path)));
  const auto list = contains(line, " .b8 ") ? between(line, "= {", "}") : "";
  auto bytes = bytes_in_list(list);
  if (!bytes || bytes->empty()) return std::string(line);
  hide_in_data(*bytes, aliases);
  return around(list, numbers_in(*bytes, 1));
}

std::string hidden_in_ptx(std::string_view ptx, const Aliases& aliases) {
  std::string result;
  std::string debugging;  // Under -G, a section is lines of bytes, and a string may span several.
  for (bool is_last = false; !is_last;) {
    is_last = ptx.empty();
    const auto line = take_line(ptx);
    if (const auto bytes =
            line.starts_with(".b8 ") ? bytes_in_list(line.substr(4)) : std::nullopt) {
      debugging += *bytes;
      continue;
    }
    hide_in_tables(debugging, aliases);
    for (std::size_t at = 0; at < debugging.size(); at += 32)
      result += ".b8 " + numbers_in(std::string_view(debugging).substr(at, 32), 1) + '\n';
    debugging.clear();
    if (!is_last) result.append(hidden_in_line(line, aliases)) += '\n';
  }
  return result;
}

std::string without_root(const std::string& name) {
  return name.starts_with('/') ? file_name_of(name) : name;
}

}  // namespace

void hide_paths(ImageData& image, const Recipe& recipe) {
  const Aliases aliases(recipe);
  if (!image.cubin.empty()) {
    for (const auto& [name, offset, size] : sections_of(image.name, image.cubin)) {
      const auto bytes = std::span(image.cubin).subspan(offset, size);
      if (contains(name, ".nv.global") || contains(name, ".nv.constant")) {
        hide_in_data(bytes, aliases);
      } else if (!contains(name, ".text.")) {
        hide_in_tables(bytes, aliases);
      }
    }
  }
  ImagePtx ptx;
  for (const auto& [text, tables] : image.ptx.units())
    ptx.add(hidden_in_ptx(text, aliases), tables);
  image.ptx = std::move(ptx);
  image.name = without_root(image.name);
  for (auto& name : image.ptx_names) name = without_root(name);
  for (auto& sources : image.ptx_sources) {
    if (!sources) continue;
    SourceMap hidden({std::string(toolkit_alias)});
    for (const auto& [path, source] : sources->files())
      hidden.add(aliases.apply(path), {without_root(source.name()), source.content()});
    sources = std::move(hidden);
  }
}

}  // namespace cukiln::detail
