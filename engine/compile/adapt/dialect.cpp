#include "compile/adapt/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compile/adapt/packing.hpp"
#include "compile/adapt/preprocessor.hpp"
#include "compile/adapt/rewriting.hpp"
#include "compile/scan/replaced_builtins.hpp"

namespace cukiln::detail {
namespace {

/// Whether the word at `i` is called, and is neither a member nor in a namespace.
bool is_global_call(const Outline& outline, std::size_t i) {
  const auto previous = outline.at(i - 1);
  const auto follows_name = [&outline](std::size_t k) {
    return k < outline.code.size() && outline.code[k].is_word() &&
           !is_listed(outline.at(k), "return else do case");
  };
  if (outline.at(i + 1) != "(" || previous == "." || previous == "->") return false;
  return previous == "::" ? !follows_name(i - 2) : !follows_name(i - 1);
}

bool is_qualified(const Outline& outline, std::size_t i) {
  return outline.at(i - 1) == "::" && outline.at(i + 1) == "(" && !is_global_call(outline, i);
}

bool is_layout_word(std::string_view word) {
  return is_listed(word, "packed __packed__ aligned __aligned__ __align__");
}

bool has_doubtful_attribute(const Outline& outline, const Words& macros) {
  for (const auto& macro : outline.macros) {
    const auto has = [&macro](auto test) {
      return std::any_of(macro.rest.begin(), macro.rest.end(),
                         [&](const auto& token) { return test(token.text); });
    };
    if (has(is_layout_word) &&
        has([](auto word) { return word.starts_with("__a") || word == "["; }))
      return true;
  }
  for (std::size_t i = 1; i < outline.partners.size(); ++i) {
    const auto end = outline.after_attributes(i);
    if (end == i) continue;
    const auto first = outline.code.begin() + i;
    const auto previous = outline.at(i - 1);
    const bool is_in_place = outline.at(i) != "[" && !macros.contains(previous) &&
                             (outline.code[i - 1].is_word() || is_listed(previous, "; { ]"));
    if (!is_in_place && std::any_of(first, first + (end - i),
                                    [](const auto& token) { return is_layout_word(token.text); }))
      return true;
    i = end - 1;
  }
  return outline.partners.empty() && outline.words.contains("__attribute__");
}

bool has_doubtful_builtin(const SourceFiles::File& file) {
  const auto& outline = file.outline;
  if (std::none_of(replaced_builtins.begin(), replaced_builtins.end(),
                   [&outline](const auto& row) { return outline.words.contains(row.first); }) &&
      !outline.words.contains("offsetof") && !outline.words.contains("__builtin_offsetof"))
    return false;
  std::size_t plain_uses = 0;
  for (std::size_t i = 0; i < outline.partners.size(); ++i) {
    if (outline.at(i).ends_with("offsetof") && outline.at(i + 1) == "(" &&
        !contains(outline.text_of({i, outline.partners[i + 1]}), "["))
      ++plain_uses;
    if (!replacement_of_builtin(outline.at(i)).empty() &&
        (is_global_call(outline, i) || is_qualified(outline, i)))
      ++plain_uses;
  }
  std::size_t uses = 0;
  const auto count = [&uses](const SourceToken& token) {
    uses += token.text.ends_with("offsetof") || !replacement_of_builtin(token.text).empty() ? 1 : 0;
  };
  for (const auto& token : tokenize(file.text())) {
    count(token);
    if (token.kind == SourceToken::Kind::directive)
      std::ranges::for_each(tokens_of_directive(token.text), count);
  }
  return uses != plain_uses ||
         std::any_of(file.declarations.begin(), file.declarations.end(),
                     [](const Declaration& declaration) {
                       return !declaration.names.empty() &&
                              !replacement_of_builtin(declaration.names[0]).empty();
                     });
}

/// NVRTC ignores [[gnu::packed]] and [[gnu::aligned(n)]], but knows their older spelling.
std::string respelt_attribute(const Outline& outline, TokenRange range) {
  if (outline.at(range.first) == "__attribute")
    return "__attribute__" + outline.text_of({range.first + 1, range.end});
  if (outline.at(range.first) != "[") return outline.text_of(range);
  const bool is_all_gnu =
      outline.at(range.first + 2) == "using" && contains(outline.at(range.first + 3), "gnu");
  std::string text;
  for (const auto part : outline.split(range.first + (is_all_gnu ? 4 : 1), range.end - 2)) {
    const bool is_gnu = is_listed(outline.at(part.first), "gnu __gnu__");
    const auto name = part.first + (is_gnu ? 2 : 0);
    if ((is_gnu || is_all_gnu) && is_layout_word(outline.at(name))) {
      text += fmt::format(" __attribute__(({}))", outline.text_of({name, part.end}));
    } else {
      text.insert(0, fmt::format("[[{}{}]]", is_all_gnu ? "gnu::" : "", outline.text_of(part)));
    }
  }
  return text;
}

/// nvcc applies `struct S { ... } __attribute__((packed));` to the type. NVRTC ignores an attribute
/// in that place, which changes the layout. After the keyword it works for both.
void respell_attributes(const Outline& outline, TokenEdits& edits) {
  std::optional<std::size_t> keyword;
  for (std::size_t i = 0; i < outline.code.size();) {
    if (outline.after_attributes(i) == i) {
      keyword = outline.at(i) == "}" && outline.after_attributes(i + 1) != i + 1
                    ? outline.type_keyword_before(outline.partners[i])
                    : std::nullopt;
      ++i;
      continue;
    }
    const TokenRange range{i, outline.after_group(outline.at(i) == "[" ? i : i + 1)};
    const auto text = respelt_attribute(outline, range);
    if (keyword && is_listed(outline.at(i), "__attribute__ __attribute __align__")) {
      edits.replace(range);
      edits.insert_before(outline.after_attributes(*keyword + 1), text);
    } else if (contains(text, "__attribute__") && outline.at(i) != "__attribute__") {
      edits.replace(range, text);
    }
    i = range.end;
  }
}

/// NVRTC's offsetof takes only constants, so each index becomes a term of a sum.
void respell_offset(const Outline& outline, std::size_t word, TokenEdits& edits) {
  const auto open = word + 1;
  std::string terms;
  std::string member;
  for (auto i = open + 2; i < outline.partners[open]; i = outline.after_brackets(i)) {
    const TokenRange part{i, outline.after_brackets(i)};
    member += outline.at(i) == "[" ? "[0]" : outline.text_of(part);
    if (outline.at(i) == "[")
      terms += fmt::format(" + ({}) * sizeof({})", outline.text_of({i + 1, part.end - 1}), member);
  }
  if (!terms.empty())
    edits.replace({word, outline.partners[open] + 1},
                  fmt::format("__INTADDR__(&{}){}", member, terms));
}

/// Whether the '(' at `i` begins an operand, and not arguments, parameters or a condition.
bool begins_operand(const Outline& outline, std::size_t i) {
  if (i == 0 || is_listed("operator", fmt::format("{} {} {}", outline.at(i - 2), outline.at(i - 3),
                                                  outline.at(i - 4))))
    return false;
  return outline.code[i - 1].is_word() ? is_listed(outline.at(i - 1), "return else")
                                       : !is_listed(outline.at(i - 1), ") ] >");
}

/// `({ a; b; })` is `[&] { a; return b; }()`, unless it returns from its function.
void respell_statement_expression(const Outline& outline, std::size_t open, TokenEdits& edits) {
  const auto close = outline.partners[open + 1];
  if (close + 1 != outline.partners[open] || !is_listed(outline.at(close - 1), "; }")) return;
  auto last = open + 2;
  for (auto i = last; i < close; ++i) {
    if (outline.at(i) == "return") return;
  }
  bool ends_in_semicolon = false;
  for (auto i = last; i < close; i = outline.after_brackets(i)) {
    const bool is_block = outline.at(i) == "{" &&
                          (i == last || is_listed(outline.at(last), "if else for while switch"));
    // A list may begin with a brace too, but one that follows a type or a function is no block.
    ends_in_semicolon |= outline.at(i) == ";" || (is_block && begins_operand(outline, open));
    const auto next = is_block ? outline.partners[i] + 1 : i + 1;
    if ((outline.at(i) == ";" || is_block) && next < close) last = next;
  }
  if (!ends_in_semicolon) return;  // It is a list.
  edits.insert_before(open + 1, "[&]");
  if (outline.at(close - 1) == ";" &&
      !is_listed(outline.at(last), "if else for while do switch asm __asm__ ;"))
    edits.insert_before(last, "return");
  edits.insert_before(close + 1, "()");
}

/// What GCC takes of its own and from C.
void respell_gnu_syntax(const Outline& outline, TokenEdits& edits) {
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    if (outline.at(i) == "extern" && outline.at(i + 1).starts_with('"') &&
        outline.at(i + 1).end() == outline.at(i + 2).begin())
      edits.insert_before(i + 2, "");
    if (outline.at(i) != "(") continue;
    const auto close = outline.partners[i];
    if (outline.at(i + 1) == "{") {
      respell_statement_expression(outline, i, edits);
    } else if (outline.at(close + 1) == "{" && outline.code[i + 1].is_word() &&
               begins_operand(outline, i)) {
      edits.replace({i, i + 1}, "__std_value<");  // (T){1, 2}
      edits.replace({close, close + 1}, ">");
    }
  }
}

void respell_builtins(const Preprocessed& code, TokenEdits& edits) {
  const auto& outline = code.outline;
  Words declared;
  Words global;
  std::set<std::size_t> names;
  for (const auto& declaration : code.declarations) {
    if (!declaration.name || (declaration.kind == Declaration::Kind::alias && !declaration.value &&
                              !declaration.is_typedef))
      continue;
    declared.insert(declaration.names.begin(), declaration.names.end());
    if (!declaration.parent && declaration.scope.empty())
      global.insert(outline.at(*declaration.name));
    names.insert(*declaration.name);
  }
  for (std::size_t i = 0; i < outline.code.size(); ++i) {  // A local variable or a parameter.
    if (outline.at(i + 1) != "(" && outline.at(i - 1) != "::") {
      if (!replacement_of_builtin(outline.at(i)).empty()) declared.insert(outline.at(i));
    }
  }
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    const auto word = outline.at(i);
    if (word == "__INTADDR__" && outline.at(i + 1) == "(") respell_offset(outline, i, edits);
    const auto replacement = replacement_of_builtin(word);
    if (replacement.empty() || !is_global_call(outline, i) || names.contains(i)) continue;
    if (!(outline.at(i - 1) == "::" ? global : declared).contains(word)) {
      edits.replace({i, i + 1}, std::string(replacement));
    } else if (word != "pow") {  // The user's own overloads must still be found.
      const auto close = outline.partners[i + 1];
      edits.insert_before(outline.at(i - 1) == "::" ? i - 1 : i,
                          fmt::format("__std_truth(decltype(__std_is_real{})(), ",
                                      outline.text_of({i + 1, close + 1})));
      edits.insert_before(close, ")");
    }
  }
}

}  // namespace

std::vector<Respelling> respellings_of(const Outline& outline, bool for_preprocessor) {
  std::vector<Respelling> result;
  for (const auto character : outline.foreign) {
    if (!is_foreign_letter(character)) continue;
    const unsigned point = read_character(character).point.value_or(0);
    result.push_back({character, fmt::format("\\u{:04X}", point)});
  }
  if (for_preprocessor) {
    // nvcc has it before C++20 too, as it has this one.
    for (const auto word : outline.attribute_tests) result.push_back({word, "deprecated"});
    return result;
  }
  for (const auto word : outline.lambda_annotations)
    result.push_back({word, std::string(word.size(), ' ')});
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    const auto replacement = replacement_of_builtin(outline.at(i));
    if (!replacement.empty() && is_global_call(outline, i) && outline.at(i - 2) != "assert")
      result.push_back({outline.at(i), std::string(replacement)});
  }
  return result;
}

bool dialect_needs_preprocessing(const SourceFiles& program) {
  Words macros;
  for (const auto& file : program.files()) {
    for (const auto& macro : file.outline.macros) macros.insert(macro.name);
  }
  return std::any_of(
      program.files().begin(), program.files().end(), [&](const SourceFiles::File& file) {
        const auto& words = file.outline.words;
        const auto is_telling = [](std::string_view word) {
          return (word.starts_with('_') && is_host_compiler_macro(word)) ||
                 is_listed(
                     word,
                     "__COUNTER__ push_macro no_unique_address __no_unique_address__ __attribute");
        };
        return !file.is_library &&
               (std::any_of(words.begin(), words.end(), is_telling) ||
                (contains(file.text(), "pack") &&
                 (words.contains("_Pragma") || words.contains("pack"))) ||
                has_doubtful_attribute(file.outline, macros) || has_doubtful_builtin(file));
      });
}

bool may_use_gnu_syntax(const SourceFiles& program) {
  const auto has_it = [](const std::vector<SourceToken>& tokens) {
    return std::adjacent_find(tokens.begin(), tokens.end(),
                              [](const SourceToken& a, const SourceToken& b) {
                                return (a.text == "(" && b.text == "{") ||
                                       (a.text == "\"C\"" && a.text.end() == b.text.begin());
                              }) != tokens.end();
  };
  return std::any_of(
      program.files().begin(), program.files().end(), [&](const SourceFiles::File& file) {
        const auto& outline = file.outline;
        for (std::size_t i = 0; i < outline.partners.size(); ++i) {
          if (outline.at(i) == "(" && outline.at(outline.partners[i] + 1) == "{" &&
              begins_operand(outline, i))
            return true;
        }
        return has_it(outline.code) ||
               std::any_of(outline.macros.begin(), outline.macros.end(), [](const auto& macro) {
                 return std::any_of(macro.rest.begin(), macro.rest.end(),
                                    [](const auto& token) { return token.text == "{"; });
               });
      });
}

void respell(const Preprocessed& code, TokenEdits& edits) {
  const auto& outline = code.outline;
  for (const auto word : outline.lambda_annotations) {
    const auto token = std::partition_point(
        outline.code.begin(), outline.code.end(),
        [word](const SourceToken& other) { return other.text.data() < word.data(); });
    const auto index = static_cast<std::size_t>(token - outline.code.begin());
    edits.replace({index, index + 1});
  }
  respell_attributes(outline, edits);
  check_packed_bit_fields(code, edits);
  respell_gnu_syntax(outline, edits);
  respell_builtins(code, edits);
}

}  // namespace cukiln::detail
