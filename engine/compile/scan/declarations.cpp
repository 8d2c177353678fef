#include "compile/scan/declarations.hpp"

#include <algorithm>
#include <utility>

namespace cukiln::detail {
namespace {

Markers own_markers(std::string_view token) {
  const bool reserved = token.starts_with("__");
  return {.device = reserved && is_listed(token, "__device__ __constant__ __shared__ __managed__"),
          .kernel = token == "__global__",
          .host = token == "__host__",
          .launches = token == "<<<",
          .statement = token == "{" || token == "}" || token == ";"};
}

bool looks_like_macro(std::string_view word) {
  return !is_specifier(word) && (word.starts_with('_') || (word.size() > 2 && is_shouted(word)));
}

class DeclarationReader {
 public:
  DeclarationReader(const Outline& outline, const MacroMarkers& macros)
      : outline_(outline), code_(outline.code), partners_(outline.partners), macros_(macros) {}

  std::vector<Declaration> run() && {
    read_scope(0, partners_.size(), {});
    return std::move(list_);
  }

 private:
  using Kind = Declaration::Kind;

  struct Scope {
    std::optional<std::size_t> parent{};
    std::string path{};
    bool is_unnamed = false;
  };

  /// The declarator in hand.
  struct Cursor {
    std::size_t self = 0;
    std::size_t i = 0;
    std::size_t end = 0;
    std::optional<std::size_t> word{};  // The last one that may be the name.
    std::string_view owner{};
    bool has_type = false;
  };

  std::string_view at(std::size_t i) const { return outline_.at(i); }
  bool is_word(std::size_t i) const { return i < code_.size() && code_[i].is_word(); }

  void read_scope(std::size_t i, std::size_t end, const Scope& scope) {
    while (i < end) {
      if (const auto brace = opening_of_namespace(i)) {
        read_scope(*brace + 1, partners_[*brace], inner_namespace(scope, i, *brace));
        i = partners_[*brace] + 1;
      } else if (at(i + 1) == ":" && is_listed(at(i), "public private protected")) {
        i += 2;
      } else {
        i = at(i) == ";" ? i + 1 : read_declaration(i, end, scope);
      }
    }
  }

  std::optional<std::size_t> opening_of_namespace(std::size_t i) const {
    if (at(i) == "extern" && at(i + 1).starts_with('"') && at(i + 2) == "{") return i + 2;
    if (at(i) == "inline") ++i;
    if (at(i) != "namespace") return std::nullopt;
    while (is_word(i) || at(i) == "::") i = outline_.after_attributes(i + 1);
    return at(i) == "{" ? std::optional(i) : std::nullopt;
  }

  Scope inner_namespace(Scope scope, std::size_t first, std::size_t brace) const {
    constexpr std::size_t longest_path = 1024;  // Keeps the time linear for absurd nesting.
    scope.is_unnamed |= at(brace - 1) == "namespace";
    for (auto i = first; i < brace; i = outline_.after_attributes(i + 1)) {
      if (is_word(i) && !is_keyword(at(i)) && scope.path.size() < longest_path)
        scope.path.append(at(i)) += "::";
    }
    return scope;
  }

  std::size_t read_declaration(std::size_t first, std::size_t end, const Scope& scope) {
    Cursor cursor{.self = list_.size(), .i = first, .end = end};
    list_.push_back(
        {.first = first, .heading = first, .parent = scope.parent, .scope = scope.path});
    if (macros_.of(at(first)).statement && is_word(first)) {  // It needs no semicolon.
      list_.back().markers = macros_.of(at(first));
      cursor.i = at(first + 1) == "(" ? partners_[first + 1] + 1 : first + 1;
    } else {
      read_template_headers(cursor);
      if (!read_by_keyword(cursor)) {
        while (cursor.i < end && step(cursor)) {
        }
      }
    }
    auto& declaration = list_[cursor.self];
    declaration.is_internal = !scope.parent && (declaration.is_static || scope.is_unnamed);
    return declaration.end = std::clamp(cursor.i, first + 1, end);
  }

  void read_template_headers(Cursor& cursor) {
    auto& declaration = list_[cursor.self];
    auto& i = cursor.i;
    if (at(i) == "extern" && at(i + 1) == "template") ++i;
    while (at(i) == "template") {
      declaration.is_instantiation = at(++i) != "<";
      if (declaration.is_instantiation) break;
      const auto close = outline_.closing_angle(i);
      if (!close) break;
      (*close == i + 1 ? declaration.is_specialization : declaration.is_template) = true;
      i = *close + 1;
      if (at(i) == "requires") i = after_constraint(i + 1);
    }
    declaration.heading = std::min(i, cursor.end - 1);
  }

  std::size_t after_constraint(std::size_t i) const {
    for (;;) {
      if (at(i) == "requires") {
        i = outline_.after_group(at(i + 1) == "(" ? outline_.after_group(i + 1) : i + 1);
      } else {
        while (at(i) == "::" || (is_word(i) && at(i + 1) == "::")) ++i;
        i = outline_.after_group(i);
        if (at(i) == "<") i = outline_.after_group(i);
      }
      if (!is_listed(at(i), "& |") || at(i + 1) != at(i)) return i;
      i += 2;
    }
  }

  /// The declarations that have no declarator.
  bool read_by_keyword(Cursor& cursor) {
    auto& declaration = list_[cursor.self];
    const auto first = cursor.i;
    if (!is_listed(at(first), "static_assert _Static_assert using namespace concept") ||
        (at(first) == "concept" && !declaration.is_template))
      return false;
    auto last = first;
    while (last + 1 < cursor.end && at(last) != ";")
      last = code_[last].opens() ? partners_[last] + 1 : last + 1;
    cursor.i = last + 1;
    if (at(first).ends_with("assert")) {
      declaration.kind = Kind::assertion;
    } else if (!is_listed(at(first + 1), "namespace enum")) {
      declaration.kind = Kind::alias;
      const auto equals = outline_.after_attributes(first + 2);
      if (at(equals) == "=") declaration.value = equals;
      const auto name = declaration.value ? first + 1 : std::max(last, first + 1) - 1;
      if (is_word(name)) add_name(declaration, name);
    }
    return true;
  }

  void add_name(Declaration& declaration, std::size_t name) const {
    if (!declaration.name) declaration.name = name;
    declaration.names.push_back(at(name));
  }

  /// Takes one token or one group. Returns whether the declaration goes on.
  bool step(Cursor& cursor) {
    const auto i = cursor.i;
    const auto token = at(i);
    list_[cursor.self].markers |= macros_.of(token);
    if (const auto next = outline_.after_attributes(i); next != i) {
      if (token == "__attribute__") read_attribute(list_[cursor.self].markers, i, next);
      cursor.i = next;
      return true;
    }
    cursor.i = outline_.after_group(i);
    if (token == "operator") return read_operator(cursor, i);
    if (is_word(i)) {
      read_word(cursor, i);
    } else if (token == "(") {
      return read_parentheses(cursor, i);
    } else if (token == "::") {
      if (cursor.word) cursor.owner = at(*std::exchange(cursor.word, std::nullopt));
    } else if (token == "*" || token == "&") {
      list_[cursor.self].is_const &= token == "&";
      cursor = {cursor.self, cursor.i, cursor.end, std::nullopt, {}, true};
    } else if (is_listed(token, "= { : [ , ;")) {
      return read_end_of_declarator(cursor, i);
    }
    return true;
  }

  void read_attribute(Markers& markers, std::size_t first, std::size_t end) const {
    for (auto i = first; i < end; ++i) {
      if (is_word(i)) markers |= own_markers("__" + std::string(at(i)) + "__");
    }
  }

  void read_word(Cursor& cursor, std::size_t i) {
    auto& declaration = list_[cursor.self];
    const auto word = at(i);
    if (cursor.word && looks_like_macro(at(*cursor.word)) && !macros_.is_macro(at(*cursor.word)))
      declaration.is_plain = false;
    if (is_listed(word, "struct class union enum")) return read_type(cursor, i);
    declaration.is_constexpr |= word == "constexpr" || word == "consteval";
    declaration.is_const |= word == "const";
    declaration.is_static |= word == "static";
    declaration.is_extern |= word == "extern";
    declaration.is_virtual |= word == "virtual";
    declaration.is_friend |= word == "friend";
    declaration.is_explicit |= word == "explicit";
    declaration.is_typedef |= word == "typedef";
    declaration.deduces_type |= word == "auto";
    if (at(i + 1) == "(" && is_listed(word, "decltype typeof __typeof __typeof__ explicit")) {
      declaration.deduces_type |= at(i + 2) == "auto";
      cursor.has_type |= word != "explicit";
      cursor.i = outline_.after_group(i + 1);
    } else if (!is_specifier(word)) {
      cursor.has_type |= cursor.word || is_keyword(word);
      if (at(i - 1) != "::" && at(i - 1) != "~") cursor.owner = {};
      cursor.word =
          is_keyword(word) && !is_listed(word, "final override") ? std::nullopt : std::optional(i);
    }
  }

  /// `struct S {...}`, `struct S;`, or `struct S` as the type of something else.
  void read_type(Cursor& cursor, std::size_t keyword) {
    const bool is_enum = at(keyword) == "enum";
    const bool is_scoped = is_enum && is_listed(at(keyword + 1), "class struct");
    std::optional<std::size_t> name;
    std::string_view owner;
    auto i = outline_.after_attributes(keyword + (is_scoped ? 2 : 1));
    for (; macros_.is_macro(at(i)) && (is_word(i + 1) || at(i + 1) == "(");)
      i = at(i + 1) == "(" ? partners_[i + 1] + 1 : i + 1;
    for (; at(i) == "::" || (is_word(i) && (!name || at(i - 1) == "::")); ++i) {
      if (!is_word(i)) continue;
      if (name) owner = at(*name);
      name = i;
      if (at(i + 1) == "<") i = outline_.after_group(i + 1) - 1;
    }
    cursor = {cursor.self, i, cursor.end, std::nullopt, {}, true};
    if (at(i) == "final") ++i;
    if (at(i) == ":") {
      while (i < cursor.end && !is_listed(at(i), "{ ;")) i = outline_.after_group(i);
    }
    if (!is_listed(at(i), "{ ;") || i >= cursor.end) return;
    auto& declaration = list_[cursor.self];
    declaration.kind = is_enum ? Kind::enumeration : Kind::type;
    declaration.owner = owner;
    declaration.is_specialization |= name && at(*name + 1) == "<" && !declaration.is_instantiation;
    if (name) add_name(declaration, *name);
    cursor.i = i;
    if (at(i) == ";") return;
    declaration.members = i;
    cursor.i = partners_[i] + 1;
    if (!is_enum) return read_scope(i + 1, partners_[i], Scope{cursor.self, declaration.scope});
    for (auto k = i + 1; k < partners_[i] && !is_scoped; k = outline_.after_group(k)) {
      if (is_word(k) && (k == i + 1 || at(k - 1) == ",")) declaration.names.push_back(at(k));
    }
  }

  bool read_operator(Cursor& cursor, std::size_t keyword) {
    auto i = keyword + (at(keyword + 1) == "(" ? 3 : 2);
    while (i < cursor.end && !is_listed(at(i), "( ;"))
      i = is_word(i - 1) && at(i - 1) != "operator" ? outline_.after_group(i) : i + 1;
    if (at(keyword - 1) != "::") cursor.owner = {};
    auto& declaration = list_[cursor.self];
    declaration.name = keyword;
    declaration.is_special = true;
    declaration.deduces_type |= at(keyword + 1) == "auto";
    cursor.i = i;
    return at(i) != "(" || i >= cursor.end || read_function(cursor, i);
  }

  bool read_parentheses(Cursor& cursor, std::size_t open) {
    const auto close = partners_[open];
    auto& declaration = list_[cursor.self];
    if (cursor.word && macros_.is_macro(at(*cursor.word)) && is_word(close + 1) &&
        at(close + 1) != "const") {  // ALIGNED(16) float x
      cursor.word.reset();
      return true;
    }
    if (is_listed(at(close + 1), "( [") && outline_.after_attributes(close + 1) == close + 1)
      return read_group(cursor, open);
    if (!cursor.word) return true;
    const auto name = *cursor.word;
    const auto argument = code_[open + 1].kind;
    if (cursor.has_type && !declaration.parent &&
        (argument == SourceToken::Kind::number || argument == SourceToken::Kind::literal ||
         is_listed(at(open + 1), "- & ! new true false nullptr sizeof")))
      return read_end_of_declarator(cursor, open);
    const auto* parent = declaration.parent ? &list_[*declaration.parent] : nullptr;
    declaration.is_special = at(name - 1) == "~" || at(name) == cursor.owner ||
                             (parent != nullptr && parent->name && at(*parent->name) == at(name));
    if (declaration.is_special) {
      declaration.name = name;
    } else {
      add_name(declaration, name);
      declaration.is_plain &= !macros_.is_macro(at(name));
    }
    return read_function(cursor, open);
  }

  /// `(*name)(int)`, `(&name)[3]`, `(name)(int)`, or the function `(&name(int))[3]`.
  bool read_group(Cursor& cursor, std::size_t open) {
    const auto close = partners_[open];
    cursor.has_type = true;
    for (auto i = open + 1; i < close && at(i) != "["; ++i) {
      if (at(i) == "(" && is_word(i - 1) && !is_specifier(at(i - 1))) {
        if (!is_listed(at(open + 1), "* &") || is_keyword(at(i - 1))) break;
        if (at(i - 2) == "::") cursor.owner = at(i - 3);
        add_name(list_[cursor.self], i - 1);
        return read_function(cursor, i);
      }
      if (is_word(i) && !is_specifier(at(i))) cursor.word = i;
    }
    if (close != open + 2) {
      list_[cursor.self].is_const = cursor.word && at(*cursor.word - 1) == "const";
      cursor.i = outline_.after_group(close + 1);
    }
    return true;
  }

  bool read_function(Cursor& cursor, std::size_t open) {
    auto& declaration = list_[cursor.self];
    cursor.word.reset();
    if (!declaration.members)
      declaration.kind = declaration.is_typedef ? Kind::alias : Kind::function;
    declaration.owner = cursor.owner;
    declaration.parameters = declaration.parameters.value_or(open);
    auto& i = cursor.i;
    for (i = partners_[open] + 1; i < cursor.end && !is_listed(at(i), "; , { : try");) {
      declaration.markers |= macros_.of(at(i));
      declaration.is_virtual |= at(i) == "override" || at(i) == "final";
      if (at(i) == "->") declaration.deduces_type = at(i + 1) == "auto" || at(i + 3) == "auto";
      if (at(i) == "=") declaration.value = i;
      i = at(i) == "requires" ? after_constraint(i + 1) : outline_.after_group(i);
    }
    if (i >= cursor.end || at(i) == ";" || at(i) == ",") return at(i++) == ",";
    declaration.body = i;
    // After a constructor's ':', braces that follow a name initialize a member.
    while (i < cursor.end && at(i) != ";" &&
           (at(i) != "{" || (i != declaration.body && !is_listed(at(i - 1), ") } . try"))))
      i = outline_.after_group(i);
    i = outline_.after_group(i);
    while (at(i) == "catch") i = outline_.after_group(outline_.after_group(i + 1));
    note_launches(declaration, *declaration.body, std::min(i, cursor.end));
    return false;
  }

  bool read_end_of_declarator(Cursor& cursor, std::size_t mark) {
    auto& declaration = list_[cursor.self];
    if (cursor.word && (cursor.has_type || declaration.is_typedef)) {
      if (declaration.kind == Kind::other) {
        declaration.kind = declaration.is_typedef ? Kind::alias : Kind::variable;
        declaration.owner = cursor.owner;
        declaration.is_specialization |= declaration.is_template && at(*cursor.word + 1) == "<";
      }
      declaration.has_declarators = declaration.members.has_value();
      add_name(declaration, *cursor.word);
    }
    cursor.word.reset();
    if (!is_listed(at(mark), "= { : (")) return at(mark) != ";";
    if (at(mark) != ":") declaration.value = declaration.value.value_or(mark);
    auto& i = cursor.i;
    while (i < cursor.end && at(i) != ";" && at(i) != ",") i = outline_.after_group(i);
    note_launches(declaration, mark, std::min(i, cursor.end));
    return true;
  }

  void note_launches(Declaration& declaration, std::size_t first, std::size_t end) const {
    for (auto i = first; i < end; ++i) {
      const auto markers = macros_.of(at(i));
      declaration.markers.kernel |= markers.kernel;
      declaration.markers.launches |= markers.launches && at(i - 1) != "operator";
    }
  }

  const Outline& outline_;
  const std::vector<SourceToken>& code_;
  const std::vector<std::size_t>& partners_;
  const MacroMarkers& macros_;
  std::vector<Declaration> list_;
};

}  // namespace

Markers& Markers::operator|=(const Markers& other) {
  device |= other.device;
  kernel |= other.kernel;
  host |= other.host;
  launches |= other.launches;
  statement |= other.statement;
  return *this;
}

MacroMarkers::MacroMarkers(const std::vector<const Outline*>& outlines) {
  std::multimap<std::string_view, std::string_view> users;
  std::vector<std::string_view> changed;
  for (const auto* outline : outlines) {
    for (const auto& macro : outline->macros) {
      auto& markers = macros_[macro.name];
      changed.push_back(macro.name);
      for (const auto& token : macro.rest) {
        markers |= own_markers(token.text);
        if (token.is_word()) users.emplace(token.text, macro.name);
      }
    }
  }
  std::sort(changed.begin(), changed.end());
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  while (!changed.empty()) {
    const auto name = changed.back();
    changed.pop_back();
    for (auto [user, end] = users.equal_range(name); user != end; ++user) {
      auto& markers = macros_[user->second];
      const auto before = markers;
      if ((markers |= macros_[name]) != before) changed.push_back(user->second);
    }
  }
}

Markers MacroMarkers::of(std::string_view token) const {
  auto markers = own_markers(token);
  if (const auto macro = macros_.find(token); macro != macros_.end()) markers |= macro->second;
  return markers;
}

std::vector<Declaration> declarations_of(const Outline& outline, const MacroMarkers& macros) {
  return DeclarationReader(outline, macros).run();
}

}  // namespace cukiln::detail
