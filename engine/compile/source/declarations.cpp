#include "compile/source/declarations.hpp"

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

/// Whether brackets after this word hold no parameters.
bool takes_no_parameters(std::string_view word) {
  return is_listed(word,
                   "__attribute__ __declspec __launch_bounds__ __cluster_dims__ __maxnreg__ "
                   "__align__ alignas decltype noexcept explicit requires _Pragma");
}

bool looks_like_macro(std::string_view word) {
  if (is_listed(word, "__inline__ __forceinline__ __noinline__ __restrict__ __host__"))
    return false;
  return word.starts_with('_') || (word.size() > 2 && is_shouted(word));
}

class DeclarationReader {
 public:
  DeclarationReader(const Outline& outline, const MacroMarkers& macros)
      : code_(outline.code), partners_(outline.partners), macros_(macros) {}

  std::vector<Declaration> run() && {
    read_scope(0, partners_.size(), std::nullopt);
    return std::move(list_);
  }

 private:
  using Kind = Declaration::Kind;

  /// What has been seen of the declaration in hand.
  struct State {
    std::size_t self = 0;
    std::size_t i = 0;
    std::string_view word{};  // The last one outside all brackets.
    std::string_view class_name{};
    int angles = 0;
    bool is_class = false;
    bool has_parameters = false;
    bool has_value = false;
    bool unnamed = false;
  };

  std::string_view at(std::size_t i) const { return i < code_.size() ? code_[i].text : ""; }

  void read_scope(std::size_t i, std::size_t end, std::optional<std::size_t> parent) {
    while (i < end) {
      if (const auto brace = opening_of_namespace(i)) {
        read_scope(*brace + 1, partners_[*brace], parent);
        i = partners_[*brace] + 1;
      } else if (at(i + 1) == ":" && is_listed(at(i), "public private protected")) {
        i += 2;
      } else {
        i = at(i) == ";" ? i + 1 : read_declaration(i, end, parent);
      }
    }
  }

  std::optional<std::size_t> opening_of_namespace(std::size_t i) const {
    if (at(i) == "extern" && at(i + 1).starts_with('"') && at(i + 2) == "{") return i + 2;
    if (at(i) == "inline") ++i;
    if (at(i) != "namespace") return std::nullopt;
    while (i < code_.size() && (code_[i].is_word() || at(i) == "::")) ++i;
    return at(i) == "{" ? std::optional(i) : std::nullopt;
  }

  std::size_t read_declaration(std::size_t first, std::size_t end,
                               std::optional<std::size_t> parent) {
    State state{.self = list_.size(), .i = first};
    list_.push_back({.first = first, .parent = parent});
    if (macros_.of(at(first)).statement && code_[first].is_word()) {  // It needs no semicolon.
      list_.back().markers = macros_.of(at(first));
      state.i = std::min(at(first + 1) == "(" ? partners_[first + 1] + 1 : first + 1, end);
    } else {
      while (state.i < end && step(state)) {
      }
    }
    auto& declaration = list_[state.self];
    declaration.end = state.i;
    if (state.unnamed) declaration.names.clear();
    if (parent) {
      list_[*parent].markers.device |= declaration.markers.device;
      list_[*parent].markers.kernel |= declaration.markers.kernel;
    }
    return state.i;
  }

  /// Takes one token or one pair of brackets. Returns whether the declaration goes on.
  bool step(State& state) {
    const auto i = state.i;
    const auto token = at(i);
    state.i = (code_[i].opens() ? partners_[i] : i) + 1;
    list_[state.self].markers |= macros_.of(token);
    if (state.angles > 0 && token != ";" && token != "{") {
      state.angles += token == "<" ? 1 : token == ">" ? -1 : 0;
      return true;
    }
    if (token == "{") return read_braces(state, i);
    if (code_[i].is_word()) {
      read_word(state, token);
    } else {
      read_mark(state, token, i);
    }
    return token != ";";
  }

  void read_word(State& state, std::string_view word) {
    auto& declaration = list_[state.self];
    state.unnamed |= is_listed(word, "virtual override enum static_assert friend");
    if (state.has_parameters || state.has_value) return;
    if (looks_like_macro(state.word) && !macros_.is_macro(state.word) && !state.is_class &&
        at(state.i - 2) == state.word) {
      declaration.is_plain = false;
    }
    declaration.is_constexpr |= word == "constexpr" || word == "consteval";
    declaration.is_template |= word == "template";
    if (word == "operator") {
      state.unnamed = state.has_parameters = true;
      declaration.kind = Kind::function;
    } else if (is_listed(word, "struct class union")) {
      state.is_class = true;
    } else if (is_listed(word, "typedef using namespace enum")) {
      declaration.kind = Kind::type;
      state.unnamed |= word == "namespace" && state.word == "using";
    }
    state.word = word;
  }

  void read_mark(State& state, std::string_view mark, std::size_t i) {
    auto& declaration = list_[state.self];
    if (state.has_parameters) {
      if (mark == ":" && !declaration.body && !state.has_value) declaration.body = i;
      state.has_value |= mark == "=" && at(i - 1) == ")";
      if (mark == "," && !declaration.body) state.unnamed |= at(i - 1) == ")";  // Several at once.
    } else if (mark == "<" && !state.has_value) {
      state.angles = 1;
      state.unnamed |= state.is_class && state.class_name.empty() && declaration.is_template &&
                       declaration.kind != Kind::type;  // A specialization.
    } else if (mark == "(" && !state.has_value && !takes_no_parameters(state.word)) {
      read_parameters(state, i);
    } else if (mark == ":" && state.is_class && state.class_name.empty()) {
      state.class_name = state.word == "final" ? at(i - 2) : state.word;
    } else if (is_listed(mark, "= , ; [")) {
      if (!state.has_value && state.class_name.empty()) add_name(state);
      state.has_value = mark == "=" || (state.has_value && mark != ",");
    }
  }

  void add_name(State& state) {
    auto& declaration = list_[state.self];
    if (state.word.empty() || is_keyword(state.word)) return;
    if (declaration.kind == Kind::other) {
      const bool is_forward = state.is_class && is_keyword(at(state.i - 3));
      declaration.kind = is_forward ? Kind::type : Kind::variable;
    }
    declaration.names.push_back(std::exchange(state.word, {}));
  }

  void read_parameters(State& state, std::size_t i) {
    auto& declaration = list_[state.self];
    const auto next = at(state.i);
    // ALIGNED(16) float x
    if (macros_.is_macro(state.word) && state.i < code_.size() &&
        (state.is_class || (code_[state.i].is_word() && next != "const")))
      return;
    if (declaration.kind != Kind::type) declaration.kind = Kind::function;
    const auto* owner = declaration.parent ? &class_names_[*declaration.parent] : nullptr;
    state.unnamed |= state.word.empty() || is_keyword(state.word) || macros_.is_macro(state.word) ||
                     next == "(" || next == "[" || (owner != nullptr && *owner == state.word) ||
                     (i > 1 && at(i - 2) == "~");
    declaration.names.push_back(state.word);
    state.has_parameters = true;
    state.is_class = false;
  }

  bool read_braces(State& state, std::size_t i) {
    state.angles = 0;
    if (state.is_class && !state.has_value && !state.has_parameters) {
      if (state.class_name.empty())
        state.class_name = state.word == "final" ? at(i - 2) : state.word;
      state.word = class_names_[state.self] = std::exchange(state.class_name, {});
      list_[state.self].kind = Kind::type;
      add_name(state);
      state.is_class = false;
      if (!list_[state.self].names.empty() || !state.unnamed)
        read_scope(i + 1, partners_[i], state.self);
      return true;
    }
    auto& declaration = list_[state.self];
    for (auto inner = i; inner < partners_[i]; ++inner) {
      const auto markers = macros_.of(at(inner));
      declaration.markers.kernel |= markers.kernel;
      declaration.markers.launches |= markers.launches && at(inner - 1) != "operator";
    }
    if (!state.has_parameters) {
      if (!state.has_value) add_name(state);
      return true;
    }
    // After a constructor's ':', braces that follow a name initialize a member.
    if (state.has_value || (declaration.body && (code_[i - 1].is_word() || at(i - 1) == ">")))
      return true;
    if (!declaration.body) declaration.body = i;
    return at(state.i) == "catch";
  }

  const std::vector<SourceToken>& code_;
  const std::vector<std::size_t>& partners_;
  const MacroMarkers& macros_;
  std::vector<Declaration> list_;
  std::map<std::size_t, std::string_view> class_names_;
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
