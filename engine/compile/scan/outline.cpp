#include "compile/scan/outline.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Reads the directives, and keeps the tokens that make one consistent program.
class Outliner {
 public:
  Outliner(std::string_view text, Outline& outline) : text_(text), outline_(outline) {}

  void run() {
    const auto tokens = tokenize(text_);
    note_words(tokens);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].kind == SourceToken::Kind::directive) {
        read_directive(tokens[i].text, i == 0);
      } else if (skipping_ == 0) {
        add_code(tokens[i]);
      }
    }
  }

 private:
  struct Group {
    int depth = 0;  // Of brackets, at its #if.
    bool is_guard = false;
    bool skipped = false;
  };

  void note_words(const std::vector<SourceToken>& tokens) {
    const auto back = [&tokens](std::size_t i, std::size_t steps) {
      return i >= steps ? tokens[i - steps].text : "";
    };
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const auto text = tokens[i].text;
      if (tokens[i].kind == SourceToken::Kind::foreign) outline_.foreign.push_back(text);
      if (text == "{" && back(i, 1) == "std" && back(i, 2) == "namespace")
        outline_.opens_std = true;
      if (!tokens[i].is_word()) continue;
      outline_.words.insert(text);
      if (back(i, 2) == "__has_cpp_attribute" && contains(text, "no_unique_address"))
        outline_.attribute_tests.push_back(text);
      if (back(i, 1) == "]" && back(i, 2) != "]") note_lambda(tokens, i);
      if (back(i, 1) == "::" && back(i, 2) == "std" && (back(i, 3) != "::" || back(i, 4) != "cuda"))
        outline_.std_names.insert(text);
    }
  }

  void note_lambda(const std::vector<SourceToken>& tokens, std::size_t first) {
    auto end = first;
    while (end < tokens.size() && is_listed(tokens[end].text, "__host__ __device__")) ++end;
    if (end == tokens.size() || !tokens[end].opens()) return;
    for (auto i = first; i < end; ++i) outline_.lambda_annotations.push_back(tokens[i].text);
  }

  void add_code(const SourceToken& token) {
    auto& code = outline_.code;
    depth_ += token.opens() ? 1 : token.closes() ? -1 : 0;
    if (token.text == "{") {
      const auto linkage = code.empty() ? "" : code.back().text;
      c_linkage_.push_back(linkage == "\"C\"" || (linkage != "\"C++\"" && in_c_linkage()));
    } else if (token.text == "}" && !c_linkage_.empty()) {
      c_linkage_.pop_back();
    }
    code.push_back(token);
    outline_.conditional.push_back(groups_.size() > (!groups_.empty() && groups_[0].is_guard));
  }

  bool in_c_linkage() const { return !c_linkage_.empty() && c_linkage_.back(); }

  void skip_group(bool skipped) {
    skipping_ += static_cast<int>(skipped) - static_cast<int>(groups_.back().skipped);
    groups_.back().skipped = skipped;
  }

  void read_directive(std::string_view directive, bool is_first) {
    const auto tokens = tokens_of_directive(directive);
    if (tokens.empty()) return;
    const auto name = tokens[0].text;
    if (name.starts_with("if") || name.starts_with("elif")) {
      for (const auto& token : tokens) outline_.tested.insert(token.text);
    }
    if (name.starts_with("if")) {
      groups_.push_back({depth_, is_first && name == "ifndef"});
      skip_group(tokens.size() == 2 && tokens[1].text == "0");
    } else if ((name == "else" || name.starts_with("elif")) && !groups_.empty()) {
      skip_group(depth_ != groups_.back().depth);
    } else if (name == "endif" && !groups_.empty()) {
      skip_group(false);
      groups_.pop_back();
    } else if (name == "include") {
      outline_.has_include = true;
      if (tokens.size() > 1) read_include(directive.substr(offset_in(directive, tokens[1].text)));
    } else if (name == "define" && tokens.size() > 1) {
      outline_.macros.push_back({tokens[1].text, {tokens.begin() + 2, tokens.end()}});
    } else if (name == "line" || is_digit(name[0])) {
      outline_.renumbers_lines = true;
    }
    if (name != "include" && name != "error" && name != "warning") note_words(tokens);
  }

  void read_include(std::string_view rest) {
    if (rest[0] != '"' && rest[0] != '<') {
      outline_.computes_include = true;
      return;
    }
    const auto end = rest.find_first_of(rest[0] == '"' ? "\"\n" : ">\n", 1);
    if (end == std::string_view::npos || rest[end] == '\n') return;
    outline_.includes.push_back({std::string(rest.substr(1, end - 1)), rest[0] == '"',
                                 offset_in(text_, rest), in_c_linkage()});
  }

  std::string_view text_;
  Outline& outline_;
  std::vector<Group> groups_;
  std::vector<bool> c_linkage_;  // For each open brace.
  int skipping_ = 0;
  int depth_ = 0;
};

/// The indentation of each token's line; negative for all but the first token of a line.
std::vector<int> indentations(std::string_view text, const std::vector<SourceToken>& code) {
  std::vector<int> result;
  std::size_t end = 0;
  for (const auto& token : code) {
    const auto gap = text.substr(end, offset_in(text, token.text) - end);
    end += gap.size() + token.text.size();
    const auto line_end = gap.rfind('\n');
    const bool first = result.empty() || line_end != std::string_view::npos;
    result.push_back(first ? static_cast<int>(gap.size() - line_end) : -std::abs(result.back()));
  }
  return result;
}

/// A '}' that stands left of its partner's line is meant for an outer brace.
std::string_view find_unclosed_brace(std::string_view text, const std::vector<SourceToken>& code) {
  const auto indentation = indentations(text, code);
  std::vector<int> heading = indentation;  // For a ')', that of the line of its '('.
  std::vector<std::pair<std::string_view, int>> open;
  std::vector<int> parentheses;
  std::string_view suspect;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].text == "(") parentheses.push_back(indentation[i]);
    if (code[i].text == ")" && !parentheses.empty()) {
      heading[i] = parentheses.back();
      parentheses.pop_back();
    }
    if (code[i].text == "{") open.emplace_back(code[i].text, std::abs(heading[i > 0 ? i - 1 : 0]));
    if (code[i].text != "}") continue;
    if (open.empty()) return {};
    if (suspect.empty() && indentation[i] > 0 && indentation[i] < open.back().second)
      suspect = open.back().first;
    open.pop_back();
  }
  return open.empty() ? "" : suspect.empty() ? open.back().first : suspect;
}

void pair_brackets(std::string_view text, Outline& outline) {
  const auto& code = outline.code;
  std::vector<std::size_t> partners(code.size());
  std::vector<std::size_t> open;
  bool paired = true;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].opens()) {
      open.push_back(i);
      if (open.size() <= max_source_nesting) continue;
      outline.too_deep = code[i].text;
      return;
    }
    if (!code[i].closes()) continue;
    constexpr std::string_view pairs = "()[]{}";
    paired =
        paired && !open.empty() && code[open.back()].text[0] == pairs[pairs.find(code[i].text) - 1];
    if (open.empty()) continue;
    partners[i] = open.back();
    partners[open.back()] = i;
    open.pop_back();
  }
  if (paired && open.empty()) {
    outline.partners = std::move(partners);
  } else {
    outline.unclosed_brace = find_unclosed_brace(text, code);
  }
}

/// The tokens since the last brace or semicolon, as far as they tell what a '{' opens.
struct KernelHeading {
  bool is_namespace = false;
  bool is_template = false;
  bool is_kernel = false;
  std::string name{};
  std::string_view last{};

  void add(std::string_view token) {
    if (is_namespace) {
      name += token;
    } else if (is_kernel && token == "(" && name.empty() && !last.starts_with("__")) {
      name = last;
    }
    is_namespace = is_namespace || token == "namespace";
    is_template = is_template || token == "template";
    is_kernel = is_kernel || token == "__global__";
    last = token;
  }
};

void record_kernel(const std::string& name, bool is_template, bool in_conditional,
                   Outline& outline) {
  if (is_template) {
    outline.templates.insert(name);
  } else if (!in_conditional && !outline.kernels.insert(name).second) {
    outline.overloaded.insert(name);
  }
}

void outline_kernels(Outline& outline) {
  constexpr std::size_t longest_scope = 1024;  // Keeps the time linear for absurd nesting.
  std::string scope;
  std::vector<std::size_t> outer_scope_sizes;
  KernelHeading heading;
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    const auto token = outline.code[i].text;
    if (token == "{") {
      outer_scope_sizes.push_back(scope.size());
      if (!heading.name.empty() && heading.is_namespace) {
        scope += heading.name + "::";
        if (scope.size() < longest_scope) outline.namespaces.insert(scope);
      } else if (!heading.name.empty() && is_word_character(heading.name[0]) &&
                 scope.size() < longest_scope) {
        record_kernel(scope + heading.name, heading.is_template, outline.conditional[i], outline);
      }
    } else if (token == "}" && !outer_scope_sizes.empty()) {
      scope.resize(outer_scope_sizes.back());
      outer_scope_sizes.pop_back();
    } else if (token != ";") {
      heading.add(token);
      continue;
    }
    heading = {};
  }
  for (const auto& name : outline.overloaded) outline.kernels.erase(name);
  for (const auto& name : outline.templates) outline.kernels.erase(name);
}

}  // namespace

std::optional<std::size_t> Outline::closing_angle(std::size_t open) const {
  constexpr int most_steps = 4096;  // Keeps the time linear for a long list of comparisons.
  const auto is_joined = [this](std::size_t i) {
    return i + 1 < code.size() && code[i].text.end() == code[i + 1].text.begin();
  };
  int depth = 0;
  auto i = open;
  for (int step = 0; step < most_steps && i < partners.size(); ++step, ++i) {
    const auto token = at(i);
    if (token == ";" || token == "<<<" || code[i].closes()) break;
    if (code[i].opens()) {
      i = partners[i];
      if (token == "{" && !is_listed(at(i + 1), "> , & | = ? ( + - * .")) break;
    } else if (token == "<" && is_listed(at(i + 1), "< =") && is_joined(i)) {
      if (i++ == open) break;
    } else if (token == "<") {
      // `sizeof(T) < 4` and `N < 4,` in a template's arguments are told apart as far as can be.
      depth += i == open || (code[i - 1].is_word() && at(i - 1) != "operator") ? 1 : 0;
    } else if (token == ">" && at(i + 1) == "=" && is_joined(i) && at(i + 2) != "=" &&
               !code[i - 1].is_word()) {
      ++i;
    } else if (token == ">" && --depth == 0) {
      return i;
    }
  }
  return std::nullopt;
}

std::size_t Outline::after_group(std::size_t i) const {
  if (i >= partners.size()) return i + 1;
  if (code[i].opens()) return partners[i] + 1;
  const bool may_open = at(i) == "<" && i > 0 && code[i - 1].is_word() && at(i - 1) != "operator";
  return (may_open ? closing_angle(i).value_or(i) : i) + 1;
}

std::size_t Outline::after_attributes(std::size_t i) const {
  while (i + 1 < partners.size()) {
    if (at(i) == "[" && at(i + 1) == "[") {
      i = partners[i] + 1;
    } else if (at(i + 1) == "(" &&
               is_listed(at(i),
                         "__attribute__ __attribute __declspec __launch_bounds__ "
                         "__cluster_dims__ __maxnreg__ __block_size__ __align__ alignas "
                         "_Pragma")) {
      i = partners[i + 1] + 1;
    } else {
      break;
    }
  }
  return i;
}

std::vector<TokenRange> Outline::split(std::size_t open, std::size_t close) const {
  std::vector<TokenRange> parts;
  for (auto first = open + 1; first < close;) {
    auto end = first;
    while (end < close && at(end) != ",") end = after_group(end);
    parts.push_back({first, std::min(end, close)});
    first = end + 1;
  }
  return parts;
}

std::string Outline::text_of(TokenRange range) const {
  std::string text;
  for (auto i = range.first; i < range.end; ++i) {
    if (i > range.first && at(i - 1).end() != at(i).begin()) text += ' ';
    text += at(i);
  }
  return text;
}

std::optional<std::size_t> Outline::type_keyword_before(std::size_t brace) const {
  constexpr int longest_heading = 256;
  auto i = brace;
  for (int steps = 0; i-- > 0 && steps < longest_heading; ++steps) {
    if (is_listed(at(i), "struct class union enum")) return i;
    if (is_listed(at(i), "; { } =")) break;
    if (at(i) != ")" && at(i) != "]") continue;
    i = partners[i];
    const auto start = at(i) == "[" ? i : i - 1;
    if (after_attributes(start) == start && !is_listed(at(start), "decltype sizeof")) break;
  }
  return std::nullopt;
}

Outline outline_of(std::string_view source) {
  Outline outline;
  Outliner(source, outline).run();
  pair_brackets(source, outline);
  outline_kernels(outline);
  return outline;
}

}  // namespace cukiln::detail
