#include "compile/scan/volatility.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compile/scan/tokens.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view clock_macros = "__TIME__ __DATE__ __TIMESTAMP__";

bool tests_headers(std::string_view text) {
  return contains(text, "has_include") || contains(text, "HAS_INCLUDE");
}

void note_clock(const SourceToken& token, Volatility& result) {
  if (!token.is_word() || !token.text.starts_with("__") || !is_listed(token.text, clock_macros))
    return;
  result.cause = fmt::format("uses {}", token.text);
  result.reads_clock = true;
}

void read_tests(std::string_view directive, Volatility& result) {
  const auto tokens = tokens_of_directive(directive);
  const auto word = [&tokens](std::size_t i) { return i < tokens.size() ? tokens[i].text : ""; };
  const bool defines = word(0) == "define";
  const bool defines_alias = defines && tests_headers(word(1));
  for (std::size_t i = defines ? 2 : 1; i < tokens.size(); ++i) {
    note_clock(tokens[i], result);
    if (!tokens[i].is_word() || !tests_headers(word(i))) continue;
    const bool is_call = word(i + 1) == "(";
    if (is_call && (word(i + 2) == "<" || word(i + 2).starts_with('"'))) {
      const auto rest = directive.substr(offset_in(directive, word(i + 2)));
      result.tested_headers.emplace_back(rest[0] == '<' ? between(rest, "<", ">")
                                                        : between(rest, "\"", "\""));
    } else if (!defines_alias && (is_call || (defines && word(i) == "__has_include"))) {
      result.cause = "tests for a header whose name comes from a macro";
    }
  }
}

}  // namespace

Volatility volatility_of(std::string_view text) {
  Volatility result;
  if (!tests_headers(text) && !contains(text, "__TIME") && !contains(text, "__DATE__"))
    return result;
  for (const auto& token : tokenize(text)) {
    if (token.kind == SourceToken::Kind::directive) read_tests(token.text, result);
    note_clock(token, result);
  }
  return result;
}

}  // namespace cukiln::detail
