#include "compile/source/host_code.hpp"

#include <algorithm>

#include "compile/source/library_tables.hpp"
#include "compile/source/log_phrases.hpp"

namespace cukiln::detail {
namespace {

bool is_function(const Declaration& declaration) {
  return declaration.kind == Declaration::Kind::function;
}

bool misses_host_library(const LogMessage& error, const SourceMap& sources) {
  const auto missing = missing_name_of(error, sources);
  return missing && (missing->scope == "std" || device_alternative(missing->name) != nullptr ||
                     missing->name.starts_with("cuda"));
}

void overwrite(std::string& text, std::size_t offset, std::size_t size) {
  for (auto i = offset; i < offset + size; ++i) text[i] = text[i] == '\n' ? '\n' : ' ';
}

/// Directives stay, as other code may depend on them. Pragmas belong to the statements.
void overwrite_code(const Program::File& file, std::string_view from, std::string_view to,
                    std::string& text) {
  const auto start = file.offset_of(from);
  for (const auto& token :
       tokenize(file.text().substr(start, file.offset_of(to) + to.size() - start))) {
    if (token.kind == SourceToken::Kind::directive && !contains(token.text, "pragma unroll") &&
        !contains(token.text, "pragma omp"))
      continue;
    overwrite(text, file.offset_of(token.text), token.text.size());
  }
}

/// Thrust's algorithms and CUB's device-wide ones are long to read, and NVRTC refuses most.
void overwrite_host_includes(const Program::File& file, bool uses_thrust, std::string& text) {
  for (const auto& include : file.outline.includes) {
    if (!include.name.starts_with("cub/device/") &&
        (uses_thrust || !include.name.starts_with("thrust/")))
      continue;
    const auto start = text.rfind('#', include.offset);
    overwrite(text, start, include.offset + include.name.size() + 2 - start);
  }
}

}  // namespace

HostCode::HostCode(Program& program, std::string wanted, bool keep_unused)
    : program_(program), wanted_(std::move(wanted)), keep_unused_(keep_unused) {
  wanted_ += " begin end get";  // The language calls these without naming them.
  for (std::size_t file = 0; file < program.files().size(); ++file) {
    const auto first = nodes_.size();
    for (const auto& declaration : program.files()[file].declarations) {
      Node node{file, &declaration, std::nullopt};
      if (declaration.parent) {
        node.parent = first + *declaration.parent;
        nodes_[*node.parent].members.push_back(nodes_.size());
      }
      judge(node);
      has_host_side_ |= !node.reason.empty();
      for (const auto name : declaration.names) by_name_.emplace(name, nodes_.size());
      nodes_.push_back(std::move(node));
    }
    for (const auto& include : program.files()[file].outline.includes) {
      const auto* header = find_standard_header(include.name);
      has_host_side_ |= header != nullptr && header->host_only;
    }
  }
  decide();
}

bool HostCode::is_certain(const Program& program) {
  for (const auto& file : program.files()) {
    for (const auto& declaration : file.declarations) {
      if (is_function(declaration) && declaration.body && !declaration.names.empty() &&
          declaration.is_plain && !declaration.markers.for_device() &&
          !file.outline.conditional[declaration.first])
        return true;
    }
  }
  return false;
}

const std::vector<SourceToken>& HostCode::code_of(const Node& node) const {
  return program_.files()[node.file].outline.code;
}

void HostCode::judge(Node& node) const {
  const auto& declaration = *node.declaration;
  const bool is_fixed_member =
      node.parent && (!is_function(declaration) || declaration.is_constexpr);
  node.is_root = keep_unused_ || declaration.markers.for_device() || declaration.names.empty() ||
                 !declaration.is_plain || is_fixed_member;
  if (declaration.markers.for_device() || !is_function(declaration)) return;
  if (!node.parent && declaration.names == std::vector<std::string_view>{"main"}) {
    node.reason = "is the host's entry point";
  } else if (declaration.markers.launches && !keep_unused_) {
    node.reason = "launches a kernel and is not __device__";
  } else if (declaration.markers.host && !declaration.is_constexpr) {
    node.reason = "is declared __host__";
  } else {
    return;
  }
  // Without its constructor or its virtual function, a class would be another class.
  node.verdict = node.parent && declaration.names.empty() ? Fate::bodiless : Fate::omitted;
}

std::vector<std::string_view> HostCode::words_of(const Node& node) const {
  const auto& declaration = *node.declaration;
  const auto& code = code_of(node);
  const auto end =
      node.fate == Fate::bodiless ? declaration.body.value_or(declaration.end) : declaration.end;
  std::vector<std::string_view> words;
  auto member = node.members.begin();
  for (auto i = declaration.first; i < end; ++i) {
    if (member != node.members.end() && nodes_[*member].declaration->first == i) {
      i = nodes_[*member++].declaration->end - 1;
    } else if (code[i].is_word()) {
      words.push_back(code[i].text);
    }
  }
  return words;
}

void HostCode::decide() {
  std::multimap<std::string_view, const Outline::Macro*> macros;
  for (const auto& file : program_.files()) {
    for (const auto& macro : file.outline.macros) macros.emplace(macro.name, &macro);
  }
  Words used;
  std::vector<std::string_view> words;
  for (const auto& token : tokenize(wanted_)) words.push_back(token.text);
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    nodes_[i].fate = Fate::omitted;
    candidates.push_back(i);
  }
  const auto is_used = [&used](std::string_view name) { return used.contains(name); };
  while (!words.empty() || !candidates.empty()) {
    if (words.empty()) {
      auto& node = nodes_[candidates.back()];
      candidates.pop_back();
      const auto& names = node.declaration->names;
      if (node.fate == node.verdict ||
          (node.parent && nodes_[*node.parent].fate == Fate::omitted) ||
          (!node.is_root && std::none_of(names.begin(), names.end(), is_used)))
        continue;
      node.fate = node.verdict;
      words = words_of(node);
      candidates.insert(candidates.end(), node.members.begin(), node.members.end());
      continue;
    }
    const auto word = words.back();
    words.pop_back();
    if (!used.insert(word).second) continue;
    for (auto [entry, end] = by_name_.equal_range(word); entry != end; ++entry)
      candidates.push_back(entry->second);
    for (auto [entry, end] = macros.equal_range(word); entry != end; ++entry) {
      for (const auto& token : entry->second->rest) words.push_back(token.text);
    }
  }
  uses_thrust_ = used.contains("thrust");
  write();
}

void HostCode::write() {
  auto node = nodes_.begin();
  for (std::size_t index = 0; index < program_.files().size(); ++index) {
    const auto& file = program_.files()[index];
    std::string text(file.text());
    for (; node != nodes_.end() && node->file == index; ++node) {
      const auto& declaration = *node->declaration;
      const auto& code = file.outline.code;
      if (node->fate == Fate::kept || (node->parent && nodes_[*node->parent].fate == Fate::omitted))
        continue;
      const auto first = node->fate == Fate::omitted ? declaration.first : declaration.body;
      if (!first) continue;
      overwrite_code(file, code[*first].text, code[declaration.end - 1].text, text);
      if (node->fate == Fate::bodiless) text[file.offset_of(code[*first].text)] = ';';
    }
    overwrite_host_includes(file, uses_thrust_, text);
    program_.thin(index, text == file.text() ? std::nullopt : std::optional(std::move(text)));
  }
}

bool HostCode::restore_missed(const std::vector<LogMessage>& errors) {
  bool changed = false;
  for (const auto& error : errors) {
    const auto missing = missing_name_of(error, program_.sources());
    if (!missing) continue;
    // The name was pasted together by a macro, or its declaration was misread.
    for (auto& node : nodes_) {
      if (node.is_root || node.fate == node.verdict) continue;
      const auto& names = node.declaration->names;
      const auto words =
          is_function(*node.declaration) || !node.members.empty() ? names : words_of(node);
      if (std::find(words.begin(), words.end(), missing->name) != words.end() &&
          missing->scope != "std" && device_alternative(missing->name) == nullptr)
        changed = node.is_root = true;
    }
  }
  if (changed) decide();
  return changed;
}

std::optional<std::size_t> HostCode::node_at(Spot spot) const {
  const auto& file = program_.files()[spot.file];
  std::optional<std::size_t> innermost;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i].file != spot.file) continue;
    const auto& declaration = *nodes_[i].declaration;
    if (file.offset_of(file.outline.code[declaration.first].text) <= spot.offset &&
        spot.offset <= file.offset_of(file.outline.code[declaration.end - 1].text))
      innermost = i;
  }
  // A class cannot do without one of its variables.
  while (innermost && nodes_[*innermost].parent && !is_function(*nodes_[*innermost].declaration))
    innermost = nodes_[*innermost].parent;
  return innermost;
}

bool HostCode::is_hosts_fault(const LogMessage& error, const Node& node) const {
  const auto& declaration = *node.declaration;
  if (declaration.markers.kernel ||
      (declaration.markers.device && !(declaration.markers.host && is_function(declaration))))
    return false;
  if (contains(error.text, "dynamic initialization") || contains(error.text, "exception handling"))
    return true;
  const auto missing = missing_name_of(error, program_.sources());
  if (misses_host_library(error, program_.sources()) || (missing && omission_of(missing->name)))
    return true;
  for (const auto name : quoted_names(error.text)) {
    if (error.text.starts_with("no instance of") && omission_of(name)) return true;
  }
  const bool is_assertion = code_of(node)[declaration.first].text == "static_assert";
  return has_host_side_ && !declaration.markers.device && !is_assertion &&
         (missing || !declaration.names.empty());
}

bool HostCode::omit_failing(const std::vector<LogMessage>& errors) {
  bool changed = false;
  bool derailed = false;  // After a syntax error, sound declarations are skipped or misread.
  for (const auto& error : errors) {
    if (derailed && !misses_host_library(error, program_.sources())) continue;
    derailed = derailed || error.text.starts_with("expected ");
    const auto spot = program_.locate(error);
    const auto index = spot ? node_at(*spot) : std::nullopt;
    if (!index || nodes_[*index].verdict != nodes_[*index].fate ||
        nodes_[*index].fate == Fate::omitted || !is_hosts_fault(error, nodes_[*index]))
      continue;
    auto& node = nodes_[*index];
    const auto& declaration = *node.declaration;
    const auto& file = program_.files()[node.file];
    const bool keeps_heading =
        node.parent && declaration.names.empty() && declaration.body &&
        node.verdict == Fate::kept &&
        spot->offset >= file.offset_of(code_of(node)[*declaration.body].text);
    node.verdict = keeps_heading ? Fate::bodiless : Fate::omitted;
    node.error = error;
    changed = true;
    if (!is_function(declaration) || declaration.names.empty()) continue;
    // Or a call would silently go to another overload, or to a prototype without a definition.
    for (auto [entry, end] = by_name_.equal_range(declaration.names[0]); entry != end; ++entry) {
      auto& other = nodes_[entry->second];
      if (other.verdict == Fate::omitted || !is_function(*other.declaration) ||
          other.declaration->markers.for_device() || other.declaration->is_constexpr)
        continue;
      other.verdict = Fate::omitted;
      other.error = error;
    }
  }
  if (changed) decide();
  return changed;
}

HostCode::Omission HostCode::describe(const Node& node) const {
  const auto& names = node.declaration->names;
  const auto word = names.empty() ? code_of(node)[node.declaration->first].text : names.front();
  return {{node.file, program_.files()[node.file].offset_of(word)},
          std::string(word),
          node.reason,
          node.error};
}

std::optional<HostCode::Omission> HostCode::omission_of(std::string_view name) const {
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
    if (nodes_[entry->second].verdict != Fate::omitted) continue;
    auto omission = describe(nodes_[entry->second]);
    omission.name = name;
    return omission;
  }
  return std::nullopt;
}

std::vector<HostCode::Omission> HostCode::entry_points() const {
  std::vector<Omission> found;
  for (const auto& node : nodes_) {
    if (!node.reason.empty() && !node.declaration->names.empty() && node.declaration->body &&
        (node.declaration->markers.launches || node.declaration->names[0] == "main"))
      found.push_back(describe(node));
  }
  return found;
}

std::optional<HostCode::Omission> HostCode::unmarked_kernel() const {
  const auto is_kernel = [](const Node& node) { return node.declaration->markers.kernel; };
  if (std::any_of(nodes_.begin(), nodes_.end(), is_kernel)) return std::nullopt;
  for (const auto& node : nodes_) {
    if (node.fate != Fate::omitted || node.parent || !is_function(*node.declaration)) continue;
    for (const auto word : words_of(node)) {
      if (word == "threadIdx" || word == "blockIdx") return describe(node);
    }
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
