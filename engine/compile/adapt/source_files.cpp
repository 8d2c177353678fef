#include "compile/adapt/source_files.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/dialect.hpp"
#include "compile/adapt/library_tables.hpp"
#include "compile/request/tool_options.hpp"
#include "image/input_kind.hpp"
#include "platform/files.hpp"
#include "toolkit/search.hpp"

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

bool is_cccl_header(const Outline::Include& include) {
  const auto& name = include.name;
  return name.starts_with("cub/") || name.starts_with("thrust/") || name.starts_with("nv/") ||
         name.starts_with("cuda/std/") || (name.starts_with("cuda/") && !contains(name, "."));
}

/// It supports NVRTC by itself, given -default-device. Adapting it takes longer than compiling it.
bool is_cutlass_header(const Outline::Include& include) {
  return include.name.starts_with("cute/") || include.name.starts_with("cutlass/");
}

}  // namespace

std::string SourceFiles::File::name() const {
  return quotable(key);
}

SourceFiles::SourceFiles(const Source& source, const Options& options,
                         std::vector<std::string> toolkit_directories, const Dump& dump,
                         Dependencies& dependencies)
    : options_(options),
      dump_(dump),
      dependencies_(dependencies),
      include_directories_(include_directories_of(options)),
      toolkit_directories_(std::move(toolkit_directories)),
      sources_(toolkit_directories_),
      skips_cutlass_(asks_for_default_device(options)) {
  const bool is_a_file = !source.path().empty();
  add(cleaned(source), is_a_file ? source.path() : source.name(), is_a_file);
  for (const auto& header : options.headers) {
    in_memory_by_name_[joined_path("", header.name())] = add(cleaned(header), header.name(), false);
  }
  for (const auto& header : define_headers(options))
    follow_includes(add(header, header.name(), false));
  for (const auto& name : pre_includes_of(options)) {
    if (const auto header = resolve(files_[0], {name})) follow_includes(*header);
  }
  follow_includes(0);
  find_declarations();
}

std::size_t SourceFiles::add(const Source& source, const std::string& key, bool on_disk) {
  files_.push_back({source, key, on_disk});
  sources_.add(quotable(key), source);
  // NVRTC would look for this file's neighbours under its changed name.
  if (on_disk && quotable(key) != key) disk_headers_in_memory_ = true;
  return files_.size() - 1;
}

void SourceFiles::follow_includes(std::size_t start) {
  for (std::vector pending{start}; !pending.empty();) {
    auto& file = files_[pending.back()];
    pending.pop_back();
    if (std::exchange(file.reached, true)) continue;
    file.outline = outline_of(file.source.content());
    if (const auto bracket = file.outline.too_deep; !bracket.empty()) {
      fail(at(place_at(file.source.name(), file.text(), file.offset_of(bracket)),
              {.code = code::resource_limit,
               .message = fmt::format("brackets are nested deeper than the limit of {}",
                                      max_source_nesting),
               .fix = "split the expression or the block, or close the brackets before this one"}));
    }
    for (const auto& include : file.outline.includes) {
      const auto found = resolve(file, include);
      file.included.push_back(found);
      if (!found) continue;
      pending.push_back(*found);
      if (auto& header = files_[*found]; !header.reached && header.on_disk)
        header.is_library |= file.is_library || is_cccl_header(include);
      // Under its own name, cukiln's header in memory would come first.
      if (find_standard_header(include.name) != nullptr) disk_headers_in_memory_ = true;
    }
  }
}

void SourceFiles::find_declarations() {
  std::vector<const Outline*> outlines;
  outlines.reserve(files_.size());
  for (const auto& file : files_) outlines.push_back(&file.outline);
  const MacroMarkers macros(outlines);
  for (auto& file : files_) {
    file.declarations = declarations_of(file.outline, macros);
    if (file.on_disk && !file.is_library && !respellings_of(file.outline, false).empty())
      disk_headers_in_memory_ = true;
  }
}

std::optional<std::size_t> SourceFiles::resolve(const File& from, const Outline::Include& include) {
  const auto directory = directory_of(from.key);
  std::vector names{joined_path("", include.name)};
  if (include.quoted && !from.on_disk)
    names.insert(names.begin(), joined_path(directory, include.name));
  for (const auto& name : names) {
    if (const auto found = in_memory_by_name_.find(name); found != in_memory_by_name_.end())
      return found->second;
  }

  auto directories = include_directories_;
  if (find_standard_header(include.name) != nullptr) std::erase_if(directories, holds_host_library);
  if (include.quoted) directories.insert(directories.begin(), directory.empty() ? "." : directory);
  for (const auto& candidate : directories) {
    if (!dependencies_.has_header(candidate, include.name)) continue;
    if (is_toolkit_directory(candidate) && !include.name.starts_with('/')) return std::nullopt;
    if (skips_cutlass_ && is_cutlass_header(include)) {
      has_skipped_ = true;
      return std::nullopt;
    }
    return from_disk(dependencies_.locate(
        include.name.starts_with('/') ? include.name : candidate + "/" + include.name));
  }
  for (const auto& candidate : toolkit_directories_) {
    if (is_file(joined_path(candidate, include.name))) return std::nullopt;
  }
  for (const auto& name : names) {
    if (const auto found = from_callback(name)) return found;
  }
  return std::nullopt;
}

bool SourceFiles::is_toolkit_directory(const std::string& directory) const {
  return std::find(toolkit_directories_.begin(), toolkit_directories_.end(), directory) !=
             toolkit_directories_.end() &&
         !holds_host_library(directory);
}

std::optional<std::size_t> SourceFiles::from_disk(const std::string& path) {
  const auto identity = dependencies_.real_path(path);
  if (const auto known = on_disk_by_path_.find(identity); known != on_disk_by_path_.end())
    return known->second;
  std::string text;
  try {
    text = dependencies_.read_file(path);
  } catch (const Error&) {
    return std::nullopt;  // The include may be dead; if not, NVRTC reports it at its line.
  }
  std::string clean = "#error\n";
  std::optional<Diagnostic> refusal;
  try {
    clean = clean_text({path, text});
  } catch (const Error& error) {
    refusal = error.diagnostics().front();
  }
  if (clean != text) disk_headers_in_memory_ = true;  // Its includers need rewriting, and theirs.
  const auto index = add({path, std::move(clean)}, path, true);
  files_[index].refusal = std::move(refusal);
  return on_disk_by_path_[identity] = index;
}

std::optional<std::size_t> SourceFiles::from_callback(const std::string& name) {
  if (!options_.find_header) return std::nullopt;
  const auto [entry, is_new] = asked_.try_emplace(name);
  if (!is_new) return entry->second;
  if (asked_.size() > max_callback_headers) {
    fail(code::resource_limit,
         fmt::format("the source asks find_header for more than {} headers", max_callback_headers),
         "check for headers that include ever new names");
  }
  auto text = options_.find_header(name);
  dependencies_.note_callback(name, text);
  if (text) entry->second = add(cleaned({name, std::move(*text)}), name, false);
  return entry->second;
}

bool SourceFiles::fetch_header(const std::string& name) {
  const bool asked_before = asked_.contains(name);
  const auto found = from_callback(name);
  if (!found || asked_before) return false;
  follow_includes(*found);
  find_declarations();
  return true;
}

bool SourceFiles::reach_header(const std::string& name) {
  const auto found = in_memory_by_name_.find(joined_path("", name));
  if (found == in_memory_by_name_.end() || files_[found->second].reached) return false;
  follow_includes(found->second);
  find_declarations();
  return true;
}

bool SourceFiles::reach_skipped_headers() {
  if (!std::exchange(has_skipped_, false)) return false;
  skips_cutlass_ = false;
  for (std::size_t index = 0, count = files_.size(); index < count; ++index) {
    auto& file = files_[index];
    if (!std::exchange(file.reached, false)) continue;
    file.included.clear();
    follow_includes(index);
  }
  find_declarations();
  return true;
}

bool SourceFiles::is_users_header(std::string_view operand) const {
  const auto name = header_in(operand);
  return !name.empty() && std::any_of(files_.begin(), files_.end(), [name](const File& file) {
    return file.reached && !file.is_library && file.key.size() == name.size() &&
           file.name() == name;
  });
}

std::string SourceFiles::respelt(std::size_t index, bool for_preprocessor) const {
  const auto& file = files_[index];
  const auto text = file.text();
  std::map<std::size_t, std::pair<std::size_t, std::string>> edits;  // Offset, size, new text.
  for (std::size_t i = 0; i < file.included.size(); ++i) {
    const auto& include = file.outline.includes[i];
    const auto header = file.included[i];
    if (header && in_memory(files_[*header]) && files_[*header].name() != include.name)
      edits[include.offset] = {include.name.size() + 2, '"' + files_[*header].name() + '"'};
  }
  for (const auto& [token, spelling] : respellings_of(file.outline, for_preprocessor))
    edits[file.offset_of(token)] = {token.size(), spelling};
  if (stray_ && stray_->file == index && stray_->offset < text.size())
    edits[stray_->offset] = {1, "@"};
  std::string result;
  std::size_t copied = 0;
  for (const auto& [offset, edit] : edits) {
    if (offset < copied) continue;
    result.append(text, copied, offset - copied) += edit.second;
    copied = offset + edit.first;
  }
  return result.append(text, copied);
}

std::vector<NamedText> SourceFiles::texts() {
  std::vector<NamedText> texts;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    auto& file = files_[index];
    if (index > 0 && !in_memory(file)) continue;
    auto& added = texts.emplace_back(NamedText{file.name(), respelt(index, false)});
    if (!dump_) continue;
    const auto copy =
        dump_.write(file.on_disk ? file_name_of(added.name) : added.name, file.source.content());
    if (file.on_disk) continue;  // Line information already points at the real file.
    file.dump_path = quotable(copy);
    added.text.insert(0, fmt::format("#line 1 \"{}\"\n", file.dump_path));
    sources_.add(file.dump_path, file.source);
  }
  return texts;
}

std::optional<Spot> SourceFiles::locate(const LogMessage& message) const {
  if (message.line == 0 || sources_.is_toolkit(message.file)) return std::nullopt;
  const auto real = real_path(message.file);
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const auto& file = files_[index];
    if (message.file != quotable(file.key) && message.file != file.dump_path &&
        !(file.on_disk && real == real_path(file.key)))
      continue;
    if (!file.reached || file.outline.renumbers_lines) break;
    auto rest = file.text();
    for (int line = 1; line < message.line && !rest.empty(); ++line) take_line(rest);
    const auto line = take_line(rest);
    const auto column = static_cast<std::size_t>(std::max(message.column - 1, 0));
    return Spot{index, file.offset_of(line) + std::min(column, line.size())};
  }
  return std::nullopt;
}

Place SourceFiles::place(Spot spot) const {
  return place_at(files_[spot.file].source.name(), files_[spot.file].text(), spot.offset);
}

std::optional<Spot> SourceFiles::declaration_of(std::string_view name) const {
  std::optional<Spot> found;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    for (const auto& declaration : files_[index].declarations) {
      const auto own = std::find(declaration.names.begin(), declaration.names.end(), name);
      if (own == declaration.names.end() || declaration.parent) continue;
      if (!found || declaration.body) found = Spot{index, files_[index].offset_of(*own)};
      if (declaration.body) return found;
    }
  }
  return found;
}

std::string_view header_in(std::string_view directive) {
  const auto open = directive.find_first_of("<\"");
  if (open == std::string_view::npos) return {};
  return between(directive, directive.substr(open, 1), directive[open] == '<' ? ">" : "\"");
}

bool includes_header(const SourceFiles& program, std::string_view name) {
  return std::any_of(program.files().begin(), program.files().end(), [name](const auto& file) {
    return std::any_of(file.outline.includes.begin(), file.outline.includes.end(),
                       [name](const Outline::Include& include) { return include.name == name; });
  });
}

bool mentions(const SourceFiles& program, std::string_view word) {
  return std::any_of(program.files().begin(), program.files().end(),
                     [word](const auto& file) { return file.outline.words.contains(word); });
}

int last_library_include(const SourceFiles& program) {
  const auto& files = program.files();
  const auto& source = files.front();
  std::set<std::size_t> seen;
  for (auto i = source.included.size(); i-- > 0;) {
    bool leads_there = !source.included[i];
    for (std::vector pending{source.included[i]}; !leads_there && !pending.empty();) {
      const auto index = pending.back();
      pending.pop_back();
      if (!index || !seen.insert(*index).second) continue;
      const auto& file = files[*index];
      for (std::size_t k = 0; k < file.included.size(); ++k) {
        const auto& include = file.outline.includes[k];
        leads_there |=
            (!include.quoted || !file.included[k]) && find_standard_header(include.name) == nullptr;
        pending.push_back(file.included[k]);
      }
    }
    if (leads_there || !source.outline.includes[i].quoted)
      return program.place({0, source.outline.includes[i].offset}).line;
  }
  return 0;
}

bool tests_architecture(const SourceFiles& program) {
  return std::any_of(program.files().begin(), program.files().end(), [](const auto& file) {
    const auto word = file.outline.words.lower_bound("__CUDA_ARCH");
    return word != file.outline.words.end() && word->starts_with("__CUDA_ARCH");
  });
}

}  // namespace cukiln::detail
