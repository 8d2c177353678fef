#include "compile/source/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

bool is_attribute(std::string_view word, const Words& macros) {
  return word == "__attribute__" || word == "__align__" || macros.contains(word);
}

/// The keyword of the type whose body opens at `brace`. Empty if that is another kind of block.
std::string_view type_keyword_before(const Outline& outline, std::size_t brace,
                                     const Words& macros) {
  constexpr int longest_heading = 64;
  const auto& code = outline.code;
  auto i = brace;
  for (int steps = 0; i-- > 0 && steps < longest_heading; ++steps) {
    if (is_listed(code[i].text, "struct class union enum")) return code[i].text;
    if (is_listed(code[i].text, "; { } =")) break;
    if (code[i].text != ")") continue;
    i = outline.partners[i];
    if (i == 0 || (code[i - 1].text != "alignas" && !is_attribute(code[i - 1].text, macros))) break;
  }
  return {};
}

Respelling blanked(std::string_view token) {
  return {token, std::string(token.size(), ' ')};
}

bool stands_for_attribute(const Outline::Macro& macro, const Words& macros) {
  auto first = macro.rest.begin();
  if (first != macro.rest.end() && first->text == "(") {
    first = std::find_if(first, macro.rest.end(),
                         [](const SourceToken& token) { return token.text == ")"; });
    if (first != macro.rest.end()) ++first;
  }
  return first != macro.rest.end() && is_attribute(first->text, macros) &&
         macro.rest.back().text != ";";
}

/// nvcc applies `struct S { ... } __attribute__((packed));` to the type. NVRTC ignores an attribute
/// in that place, which changes the layout. After the keyword it works for both.
void move_trailing_attributes(const Outline& outline, const Words& macros,
                              std::vector<Respelling>& result) {
  const auto& code = outline.code;
  for (std::size_t i = 0; i < outline.partners.size(); ++i) {
    if (code[i].text != "}") continue;
    auto end = i + 1;
    while (end < code.size() && is_attribute(code[end].text, macros)) {
      ++end;
      if (end < code.size() && code[end].text == "(") end = outline.partners[end] + 1;
    }
    if (end == i + 1) continue;
    const auto keyword = type_keyword_before(outline, outline.partners[i], macros);
    // An attribute under an #if of its own cannot move out of it.
    if (!keyword.empty() && !contains({code[i].text.data(), code[end - 1].text.data()}, "#")) {
      std::string moved(keyword);
      for (auto j = i + 1; j < end; ++j) {
        const auto previous = code[j - 1].text;
        if (j == i + 1 || previous.data() + previous.size() != code[j].text.data()) moved += ' ';
        moved += code[j].text;
        result.push_back(blanked(code[j].text));
      }
      result.push_back({keyword, moved + ' '});
    }
    i = end - 1;
  }
}

/// NVRTC ignores [[gnu::packed]] and [[gnu::aligned(n)]], but knows their older spelling.
void respell_gnu_attributes(const Outline& outline, std::vector<Respelling>& result) {
  const auto& code = outline.code;
  for (std::size_t i = 2; i + 2 < outline.partners.size(); ++i) {
    if (code[i].text != "gnu" || code[i - 1].text != "[" || code[i - 2].text != "[" ||
        !is_listed(code[i + 2].text, "packed aligned"))
      continue;
    const auto close = outline.partners[i - 1];
    if (close != (code[i + 3].text == "(" ? outline.partners[i + 3] + 1 : i + 3)) continue;
    result.insert(result.end(), {{code[i - 2].text, " __attribute__("},
                                 {code[i - 1].text, "("},
                                 blanked(code[i].text),
                                 blanked(code[i + 1].text),
                                 {code[close].text, ")"},
                                 {code[outline.partners[i - 2]].text, ")"}});
  }
}

}  // namespace

Words attribute_macros_of(const std::vector<const Outline*>& outlines) {
  Words macros;
  for (const auto* outline : outlines) {
    for (const auto& macro : outline->macros) {
      if (stands_for_attribute(macro, macros)) macros.insert(macro.name);
    }
  }
  return macros;
}

std::vector<Respelling> respellings_of(const Outline& outline, const Words& attribute_macros) {
  std::vector<Respelling> result;
  for (const auto character : outline.foreign) {
    if (!is_foreign_letter(character)) continue;
    const unsigned point = read_character(character).point.value_or(0);
    result.push_back({character, fmt::format("\\u{:04X}", point)});
  }
  // The toolkit's headers must go on seeing NVRTC, so the macros of nvcc and its host are not
  // defined but replaced in the user's conditions. A file that knows of NVRTC has made its own
  // choices. CUDA 12 and 13 take GCC of those versions.
  for (const auto macro : outline.compiler_tests) {
    if (!outline.tested.contains("__CUDACC_RTC__"))
      result.push_back({macro, macro == "__GNUC__" ? "__CUDACC_VER_MAJOR__" : "__CUDACC__"});
  }
  for (const auto word : outline.lambda_annotations) result.push_back(blanked(word));
  move_trailing_attributes(outline, attribute_macros, result);
  respell_gnu_attributes(outline, result);
  return result;
}

}  // namespace cukiln::detail
