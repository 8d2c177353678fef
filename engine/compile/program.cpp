#include "compile/program.hpp"

#include <algorithm>
#include <utility>

#include "compile/input.hpp"
#include "compile/tool_options.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t max_callback_headers = 10'000;

/// File names end up between quotes in #include, #line and PTX, where nothing can be escaped.
std::string quotable(std::string name) {
  std::replace_if(
      name.begin(), name.end(),
      [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; }, '_');
  return name.empty() ? "source" : name;
}

Source cleaned(const Source& source) {
  return {source.name(), clean_text(source)};
}

}  // namespace

Program::Program(const Source& source, const Options& options,
                 std::vector<std::string> toolkit_directories, const Dump& dump)
    : options_(options),
      dump_(dump),
      toolkit_directories_(std::move(toolkit_directories)),
      sources_(toolkit_directories_) {
  const bool is_a_file = !source.path().empty();
  add(cleaned(source), is_a_file ? source.path() : source.name(), is_a_file);
  for (const auto& header : options.headers) {
    in_memory_by_name_[joined_path("", header.name())] = add(cleaned(header), header.name(), false);
  }
  for (const auto& header : define_headers(options)) add(header, header.name(), false);
  follow_includes(0);
}

std::size_t Program::add(const Source& source, const std::string& key, bool on_disk) {
  files_.push_back({source, key, on_disk});
  sources_.add(quotable(key), source);
  // NVRTC would look for this file's neighbours under its changed name.
  if (on_disk && quotable(key) != key) disk_headers_in_memory_ = true;
  return files_.size() - 1;
}

void Program::follow_includes(std::size_t start) {
  for (std::vector pending{start}; !pending.empty();) {
    auto& file = files_[pending.back()];
    pending.pop_back();
    if (std::exchange(file.reached, true)) continue;
    file.outline = outline_of(file.source.content());
    for (const auto& include : file.outline.includes) {
      const auto found = resolve(file, include);
      file.included.push_back(found);
      if (found) pending.push_back(*found);
    }
  }
}

std::optional<std::size_t> Program::resolve(const File& from, const Outline::Include& include) {
  const auto directory = directory_of(from.key);
  std::vector names{joined_path("", include.name)};
  if (include.quoted && !from.on_disk)
    names.insert(names.begin(), joined_path(directory, include.name));
  for (const auto& name : names) {
    if (const auto found = in_memory_by_name_.find(name); found != in_memory_by_name_.end())
      return found->second;
  }

  auto directories = options_.include_dirs;
  if (include.quoted) directories.insert(directories.begin(), directory.empty() ? "." : directory);
  for (const auto& candidate : directories) {
    const auto path = include.name.starts_with('/') ? include.name : candidate + "/" + include.name;
    if (is_file(path)) return from_disk(real_path(directory_of(path)) + "/" + file_name_of(path));
  }
  for (const auto& candidate : toolkit_directories_) {
    if (is_file(joined_path(candidate, include.name))) return std::nullopt;
  }
  for (const auto& name : names) {
    if (const auto found = from_callback(name)) return found;
  }
  return std::nullopt;
}

std::optional<std::size_t> Program::from_disk(const std::string& path) {
  const auto identity = real_path(path);
  if (const auto known = on_disk_by_path_.find(identity); known != on_disk_by_path_.end())
    return known->second;
  std::string text;
  try {
    text = read_file(path);
  } catch (const Error&) {
    return std::nullopt;  // The include may be dead; if not, NVRTC reports it at its line.
  }
  if (text.starts_with(byte_order_mark)) {
    text.erase(0, byte_order_mark.size());
    disk_headers_in_memory_ = true;  // Its includers need rewriting, and so do theirs.
  }
  return on_disk_by_path_[identity] = add({path, std::move(text)}, path, true);
}

std::optional<std::size_t> Program::from_callback(const std::string& name) {
  if (!options_.find_header) return std::nullopt;
  const auto [entry, is_new] = asked_.try_emplace(name);
  if (!is_new) return entry->second;
  if (asked_.size() > max_callback_headers) {
    fail(code::resource_limit,
         fmt::format("the source asks find_header for more than {} headers", max_callback_headers),
         "check for headers that include ever new names");
  }
  if (auto text = options_.find_header(name))
    entry->second = add(cleaned({name, std::move(*text)}), name, false);
  return entry->second;
}

bool Program::fetch_header(const std::string& name) {
  const bool asked_before = asked_.contains(name);
  const auto found = from_callback(name);
  if (found) follow_includes(*found);
  return found && !asked_before;
}

std::string Program::rewritten(const File& file) const {
  const auto& text = file.source.content();
  std::string result;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < file.included.size(); ++i) {
    const auto& include = file.outline.includes[i];
    const auto index = file.included[i];
    if (!index || !in_memory(files_[*index]) || quotable(files_[*index].key) == include.name)
      continue;
    result.append(text, copied, include.offset - copied);
    result += '"' + quotable(files_[*index].key) + '"';
    copied = include.offset + include.name.size() + 2;
  }
  return result.append(text, copied);
}

std::vector<NamedText> Program::texts() {
  std::vector<NamedText> texts;
  for (const auto& file : files_) {
    if (!texts.empty() && !in_memory(file)) continue;
    auto& added = texts.emplace_back(NamedText{quotable(file.key), rewritten(file)});
    if (!dump_) continue;
    const auto copy =
        dump_.write(file.on_disk ? file_name_of(added.name) : added.name, file.source.content());
    if (file.on_disk) continue;  // Line information already points at the real file.
    added.text.insert(0, fmt::format("#line 1 \"{}\"\n", quotable(copy)));
    sources_.add(quotable(copy), file.source);
  }
  return texts;
}

}  // namespace cukiln::detail
