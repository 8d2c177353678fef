#include "diagnostics/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

int nesting_change(char c) {
  if (c == '(' || c == '<' || c == '[' || c == '{') return 1;
  return c == ')' || c == '>' || c == ']' || c == '}' ? -1 : 0;
}

void erase_namespace(std::string& text, std::string_view prefix) {
  for (auto start = text.find(prefix); start != std::string::npos;
       start = text.find(prefix, start)) {
    auto end = start + prefix.size();
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (text.compare(end, 2, "::") == 0 && (start == 0 || !is_word_character(text[start - 1]))) {
      text.erase(start, end + 2 - start);
    } else {
      start = end;
    }
  }
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string text(symbol);
  if (!symbol.starts_with("_Z")) return text;  // Or a kernel named "f" would become "float".
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!plain) return text;
  text = plain.get();
  for (auto tag = text.find("[abi:"); tag != std::string::npos; tag = text.find("[abi:", tag))
    text.erase(tag, std::min(text.find(']', tag), text.size() - 1) + 1 - tag);
  erase_namespace(text, "(anonymous namespace)");
  erase_namespace(text, "_INTERNAL_");
  return text;
}

std::string name_of(const HostType& type) {
  std::string_view text = type.spelling;  // "... [with T = const float]"
  const auto start = text.find("T = ");
  if (start == std::string_view::npos) return std::string(text);
  text.remove_prefix(start + 4);
  std::string name(text.substr(0, text.rfind(']')));
  erase_namespace(name, "cukiln::capi");
  constexpr std::string_view with_release = "cukiln::" CUKILN_RELEASE_TEXT "::";
  for (auto at = name.find(with_release); at != std::string::npos; at = name.find(with_release))
    name.replace(at, with_release.size(), "cukiln::");
  return name;
}

FunctionName split_function(std::string_view declaration) {
  FunctionName result;
  declaration = trim(declaration);
  if (declaration.ends_with(')')) {
    int depth = 0;
    for (auto i = declaration.size(); i-- > 0;) {
      if (declaration[i] == ')') ++depth;
      if (declaration[i] != '(' || --depth != 0) continue;
      const auto list = trim(declaration.substr(i + 1, declaration.size() - i - 2));
      result.parameters = split_list(list == "void" ? "" : list);
      declaration = trim(declaration.substr(0, i));
      break;
    }
  }
  // Only templates are mangled with a return type. It ends at a space between two words.
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i + 1 < declaration.size(); ++i) {
    depth += nesting_change(declaration[i]);
    if (depth == 0 && declaration[i] == ' ' && is_word_character(declaration[i + 1]) &&
        declaration[i - 1] != ':') {
      start = i + 1;
    }
  }
  result.name = declaration.substr(start);
  return result;
}

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items;
  if (trim(list).empty()) return items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ',' && depth == 0)) {
      items.emplace_back(trim(list.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += nesting_change(list[i]);
    }
  }
  return items;
}

std::string canonical_spelling(std::string_view name) {
  name = trim(name);
  if (name.starts_with("::")) name.remove_prefix(2);
  std::string text(name);
  if (text.starts_with("const ")) {
    text.erase(0, 6);
    const auto star = text.find('*', text.rfind('>') + 1);
    text.insert(star == std::string::npos ? text.size() : star, " const");
  }
  std::erase_if(text, is_space);
  return text;
}

}  // namespace cukiln::detail
