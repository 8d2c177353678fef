#include "compile/adapt/host_macros.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compile/adapt/library_tables.hpp"

namespace cukiln::detail {
namespace {

/// From an #if to its #endif.
struct Group {
  std::size_t file = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<std::string_view> tested{};   // Also in its #elif.
  std::vector<std::string_view> defined{};  // Or undefined, at any depth.
  bool packs = false;
};

std::vector<Group> groups_in(const SourceFiles& program, std::size_t index) {
  const auto& file = program.files()[index];
  std::vector<Group> groups;
  std::vector<Group> open;
  for (const auto& token : tokenize(file.text())) {
    if (token.kind != SourceToken::Kind::directive) continue;
    const auto words = tokens_of_directive(token.text);
    const auto name = words.empty() ? "" : words[0].text;
    if (name.starts_with("if")) open.push_back({index, file.offset_of(token.text)});
    if (open.empty()) continue;
    auto& group = open.back();
    if (name.starts_with("if") || name.starts_with("elif")) {
      for (const auto& word : words) group.tested.push_back(word.text);
    } else if (words.size() > 1 && is_listed(name, "define undef")) {
      group.defined.push_back(words[1].text);
    } else if (words.size() > 1 && name == "pragma") {
      group.packs |= words[1].text == "pack";
    } else if (name == "endif") {
      group.end = file.offset_of(token.text);
      const auto& closed = groups.emplace_back(std::move(group));
      open.pop_back();
      if (open.empty()) continue;
      open.back().packs |= closed.packs;
      open.back().defined.insert(open.back().defined.end(), closed.defined.begin(),
                                 closed.defined.end());
    }
  }
  return groups;
}

/// Tells which tokens of the user's files, in any branch of an #if, the compile may see.
class CompiledCode {
 public:
  CompiledCode(const SourceFiles& program, const Preprocessed& code, const TokenEdits& edits)
      : program_(program) {
    for (std::size_t i = 0; i < code.origins.size(); ++i) {
      if (edits.is_removed(i)) continue;
      words_.insert(code.outline.at(i));
      spots_.emplace(code.spot_of(i).file, code.spot_of(i).offset);
    }
  }

  /// For each token of a file's code.
  const std::vector<bool>& tokens_of(std::size_t index) {
    const auto& file = program_.files()[index];
    const auto [entry, is_new] = tokens_.try_emplace(index, file.outline.code.size());
    auto& is_seen = entry->second;
    for (std::size_t k = 0; is_new && k < file.declarations.size(); ++k) {
      const auto& declaration = file.declarations[k];
      const bool is_device = declaration.markers.for_device();
      const auto body = declaration.body.value_or(declaration.end);
      const bool has_heading = is_device || is_reached(file, declaration);
      const bool has_body = is_device || has_token_in(index, body + 1, declaration.end - 1);
      for (auto i = declaration.first; i < declaration.end; ++i)
        is_seen[i] = i < body ? has_heading : has_body;
    }
    return is_seen;
  }

  /// A header that is included in the group is part of it.
  bool has_any_of(const Group& group, int depth = 0) {
    constexpr int deepest = 4;
    const auto& file = program_.files()[group.file];
    const auto is_inside = [&group](std::size_t offset) {
      return offset >= group.begin && offset < group.end;
    };
    const auto& code = file.outline.code;
    const auto& is_seen = tokens_of(group.file);
    auto token = std::partition_point(code.begin(), code.end(), [&](const SourceToken& other) {
      return file.offset_of(other.text) < group.begin;
    });
    for (; token != code.end() && is_inside(file.offset_of(token->text)); ++token) {
      if (is_seen[token - code.begin()]) return true;
    }
    for (std::size_t i = 0; i < file.included.size(); ++i) {
      const auto header = file.included[i];
      if (header && is_inside(file.outline.includes[i].offset) &&
          (depth == deepest || has_any_of({*header, 0, SIZE_MAX}, depth + 1)))
        return true;
    }
    return group.packs;
  }

 private:
  bool is_reached(const SourceFiles::File& file, const Declaration& declaration) const {
    const auto is_kept = [this](std::string_view name) { return words_.contains(name); };
    // A member takes room, or a place in the table of virtual functions.
    if (declaration.parent &&
        (!declaration.is_function() || declaration.is_virtual || declaration.names.empty()))
      return is_reached(file, file.declarations[*declaration.parent]);
    return std::any_of(declaration.names.begin(), declaration.names.end(), is_kept) ||
           (declaration.is_special && (declaration.owner.empty() || is_kept(declaration.owner)));
  }

  bool has_token_in(std::size_t index, std::size_t first, std::size_t end) const {
    if (first >= end) return false;
    const auto& file = program_.files()[index];
    const auto spot = spots_.lower_bound({index, file.offset_of(file.outline.at(first))});
    return spot != spots_.end() && *spot < std::pair(index, file.offset_of(file.outline.at(end)));
  }

  const SourceFiles& program_;
  Words words_;
  std::set<std::pair<std::size_t, std::size_t>> spots_;
  std::map<std::size_t, std::vector<bool>> tokens_;
};

/// The macros that the options, or a directive that is in effect, define or undefine.
std::multiset<std::string_view> settled_macros(const Preprocessed& code, const Options& options) {
  std::multiset<std::string_view> macros;
  for (const auto& define : options.defines) macros.insert(word_at(define.name, 0));
  for (const std::string_view option : options.nvrtc_options) {
    for (const auto* prefix : {"-D", "-U", "--define-macro=", "--undefine-macro="}) {
      if (option.starts_with(prefix))
        macros.insert(word_at(option, std::string_view(prefix).size()));
    }
  }
  for (const auto& directive : code.directives) {
    if (directive.kind == Preprocessed::Directive::Kind::definition)
      macros.insert(tokens_of_directive(directive.text)[1].text);
  }
  return macros;
}

/// Follows doubt from the macros of empty headers to the user's macros that depend on them.
class DoubtfulMacros {
 public:
  DoubtfulMacros(const SourceFiles& program, const Preprocessed& code, const Options& options)
      : program_(program), settled_(settled_macros(code, options)) {
    for (const auto& directive : code.directives) {
      if (directive.kind == Preprocessed::Directive::Kind::library &&
          has_unknown_macros(header_in(directive.text)))
        headers_.insert(header_in(directive.text));
    }
    for (std::size_t file = 0; file < program.files().size(); ++file) {
      if (!program.files()[file].reached || program.files()[file].is_library) continue;
      for (auto& group : groups_in(program, file)) groups_.push_back(std::move(group));
    }
    const auto count = [this] { return causes_.size() + mentions_.size(); };
    for (auto known = SIZE_MAX; std::exchange(known, count()) != count();) spread();
  }

  const std::vector<Group>& groups() const { return groups_; }

  /// For a macro whose definition is in doubt.
  const HostMacroTest* cause_of(std::string_view macro) const {
    const auto cause = causes_.find(macro);
    return cause == causes_.end() ? nullptr : &cause->second;
  }

  std::optional<HostMacroTest> cause_of(const Group& group) const {
    for (const auto word : group.tested) {
      // A fallback for a macro does not settle it.
      const auto fallbacks = std::count(group.defined.begin(), group.defined.end(), word);
      if (auto cause = cause_at(group.file, word, fallbacks)) return cause;
    }
    return std::nullopt;
  }

 private:
  std::optional<HostMacroTest> cause_at(std::size_t file, std::string_view word,
                                        std::size_t fallbacks) const {
    if (const auto* cause = cause_of(word)) return *cause;
    if (const auto cause = mentions_.find(word); cause != mentions_.end()) return cause->second;
    for (const auto header : headers_) {
      if (may_define_macro(header, word) && settled_.count(word) <= fallbacks)
        return HostMacroTest{{file, program_.files()[file].offset_of(word)}, word, header};
    }
    return std::nullopt;
  }

  void spread() {
    for (const auto& group : groups_) {
      const auto cause = cause_of(group);
      for (std::size_t i = 0; cause && i < group.defined.size(); ++i)
        causes_.emplace(group.defined[i], *cause);
    }
    for (std::size_t file = 0; file < program_.files().size(); ++file) {
      for (const auto& macro : program_.files()[file].outline.macros) {
        for (const auto& token : macro.rest) {
          if (const auto cause = cause_at(file, token.text, 0))
            (causes_.contains(token.text) ? causes_ : mentions_).emplace(macro.name, *cause);
        }
      }
    }
  }

  const SourceFiles& program_;
  const std::multiset<std::string_view> settled_;
  Words headers_;
  std::vector<Group> groups_;
  std::map<std::string_view, HostMacroTest> causes_;
  // These only mention such a macro. Outside an #if, the compiler would miss it.
  std::map<std::string_view, HostMacroTest> mentions_;
};

}  // namespace

bool may_test_host_macro(const SourceFiles& program) {
  Words headers;
  Words words;
  for (const auto& file : program.files()) {
    for (const auto& include : file.outline.includes) {
      if (has_unknown_macros(include.name)) headers.insert(include.name);
    }
  }
  for (const auto& file : program.files()) {
    if (headers.empty() || file.is_library) continue;
    words.insert(file.outline.tested.begin(), file.outline.tested.end());
    for (const auto& macro : file.outline.macros) {
      for (const auto& token : macro.rest) words.insert(token.text);
    }
  }
  return std::any_of(headers.begin(), headers.end(), [&words](std::string_view header) {
    return std::any_of(words.begin(), words.end(),
                       [header](std::string_view word) { return may_define_macro(header, word); });
  });
}

std::vector<HostMacroTest> host_macro_tests(const SourceFiles& program, const Preprocessed& code,
                                            const TokenEdits& edits, const Options& options) {
  if (!may_test_host_macro(program)) return {};
  const DoubtfulMacros macros(program, code, options);
  CompiledCode compiled(program, code, edits);
  std::map<std::string_view, HostMacroTest> tests;
  for (const auto& group : macros.groups()) {
    if (const auto cause = macros.cause_of(group); cause && compiled.has_any_of(group))
      tests.emplace(cause->macro, *cause);
  }
  for (std::size_t file = 0; file < program.files().size(); ++file) {
    const auto& tokens = program.files()[file].outline.code;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const auto* cause = macros.cause_of(tokens[i].text);
      if (cause != nullptr && compiled.tokens_of(file)[i]) tests.emplace(cause->macro, *cause);
    }
  }
  std::vector<HostMacroTest> result;
  result.reserve(tests.size());
  for (const auto& [macro, test] : tests) result.push_back(test);
  return result;
}

}  // namespace cukiln::detail
