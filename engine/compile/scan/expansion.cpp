#include "compile/scan/expansion.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "compile/scan/declarations.hpp"

namespace cukiln::detail {
namespace {

class ExpansionGauge {
 public:
  using Tokens = std::span<const SourceToken>;

  /// Tokens of its own, and copies of the arguments of the macro that it is in.
  struct Yield {
    double tokens = 0;
    double copies = 0;
  };

  explicit ExpansionGauge(const Outline& outline) {
    for (const auto& macro : outline.macros) macros_[macro.name].definition = &macro;
  }

  /// Takes a token from `rest`, with the arguments if it is a macro's name.
  Yield take(Tokens& rest, const Words& parameters, int depth) {
    const auto word = rest.front().text;
    rest = rest.subspan(1);
    if (parameters.contains(word)) return {0, 1};
    const auto macro = macros_.find(word);
    if (macro == macros_.end() || depth > deepest) return {1, 0};
    const auto own = yield_of(macro->second, depth + 1);
    if (own.copies == 0 || rest.empty() || rest.front().text != "(") return {own.tokens, 0};
    rest = rest.subspan(1);
    const auto arguments = take_group(rest, parameters, depth + 1);
    return {std::min(own.tokens + own.copies * arguments.tokens, most),
            std::min(own.copies * arguments.copies, most)};
  }

 private:
  static constexpr int deepest = 200;
  static constexpr double most = 1e99;

  struct Macro {
    const Outline::Macro* definition = nullptr;
    std::optional<Yield> yield{};
  };

  /// Up to the bracket that closes the group, or the end.
  Yield take_group(Tokens& rest, const Words& parameters, int depth) {
    Yield sum;
    for (int open = 1; !rest.empty() && open > 0;) {
      open += rest.front().text == "(" ? 1 : rest.front().text == ")" ? -1 : 0;
      const auto part = take(rest, parameters, depth);
      if (open > 0) sum = {sum.tokens + part.tokens, sum.copies + part.copies};
    }
    return sum;
  }

  Yield yield_of(Macro& macro, int depth) {
    if (macro.yield) return *macro.yield;
    macro.yield = {1, 0};  // Within itself, a macro is not expanded.
    const auto name = macro.definition->name;
    Tokens rest = macro.definition->rest;
    Words parameters;
    if (!rest.empty() && rest.front().text == "(" && rest.front().text.begin() == name.end()) {
      parameters.insert("__VA_ARGS__");
      for (bool closed = false; !rest.empty() && !closed; rest = rest.subspan(1)) {
        closed = rest.front().text == ")";
        if (rest.front().is_word()) parameters.insert(rest.front().text);
      }
    }
    auto sum = take_group(rest, parameters, depth);
    // The arguments are counted together, so each parameter stands for its share of them.
    if (parameters.size() > 2) sum.copies /= static_cast<double>(parameters.size() - 1);
    return *(macro.yield = sum);
  }

  std::map<std::string_view, Macro> macros_;
};

}  // namespace

Expansion largest_expansion(std::string_view source) {
  const auto outline = outline_of(source);
  ExpansionGauge gauge(outline);
  Expansion largest;
  for (ExpansionGauge::Tokens rest = outline.code; !rest.empty();) {
    const auto use = rest.front().text;
    const auto tokens = gauge.take(rest, {}, 0).tokens;
    if (tokens > largest.tokens) largest = {use, tokens};
  }
  return largest;
}

std::string_view branching_template(std::string_view source) {
  const auto outline = outline_of(source);
  const auto& code = outline.code;
  for (const auto& declaration : declarations_of(outline, MacroMarkers({&outline}))) {
    if (!declaration.is_template || declaration.parent || declaration.names.empty()) continue;
    const auto name = declaration.names.front();
    int uses = 0;
    for (auto i = declaration.first; i + 1 < declaration.end; ++i)
      uses += code[i].text == name && code[i].text.data() != name.data() && code[i + 1].text == "<";
    if (uses > 1) return name;
  }
  return {};
}

}  // namespace cukiln::detail
