#include "compile/adapt/unchecked.hpp"

#include <algorithm>

namespace cukiln::detail {

std::vector<std::size_t> plain_kernel_calls(const Outline& outline,
                                            const std::vector<Declaration>& declarations) {
  Words kernels;
  for (const auto& declaration : declarations) {
    if (declaration.markers.kernel)
      kernels.insert(declaration.names.begin(), declaration.names.end());
  }
  for (const auto& declaration : declarations) {
    const bool may_be_called = !declaration.is_function() || declaration.markers.device ||
                               declaration.is_constexpr || declaration.parent;
    for (const auto name : declaration.names) {
      if (!declaration.markers.kernel && may_be_called) kernels.erase(name);
    }
  }
  std::vector<std::size_t> calls;
  for (const auto& function : declarations) {
    if (!function.body || !function.markers.for_device()) continue;
    Words hidden;  // A name that is declared here is a parameter or a local variable.
    for (auto i = function.first; i < function.end; ++i) {
      const auto name = outline.at(i);
      if (!kernels.contains(name) || hidden.contains(name) || i == function.name) continue;
      auto start = i;
      while (start > 1 && outline.at(start - 1) == "::")
        start -= outline.code[start - 2].is_word() ? 2 : 1;
      const auto previous = outline.at(start - 1);
      const auto next = outline.at(i + 1) == "<" ? outline.after_group(i + 1) : i + 1;
      if (i > function.body && is_listed(previous, "; { } ) : else do return")) {
        if (outline.at(next) == "(") calls.push_back(i);
      } else if (start == i && outline.at(next) != "<<<" && !is_listed(previous, "( = . ->")) {
        hidden.insert(name);
      }
    }
  }
  return calls;
}

std::vector<std::size_t> extern_shared_pointers(const Outline& outline) {
  std::vector<std::size_t> names;
  for (std::size_t i = 0; i < outline.partners.size(); ++i) {
    if (outline.at(i) != "extern") continue;
    bool is_shared = outline.at(i - 1) == "__shared__";
    bool is_pointer = false;
    for (; i < outline.code.size() && !is_listed(outline.at(i), "; { [ =");
         i = outline.after_group(i)) {
      is_shared |= outline.at(i) == "__shared__";
      is_pointer |= outline.at(i) == "*";
    }
    if (is_shared && is_pointer && outline.at(i) == ";" && outline.code[i - 1].is_word())
      names.push_back(i - 1);
  }
  return names;
}

bool may_have_unchecked_mistake(const SourceFiles& program) {
  Words kernels;
  for (const auto& file : program.files()) {
    if (!extern_shared_pointers(file.outline).empty()) return true;
    for (const auto& declaration : file.declarations) {
      if (declaration.markers.kernel)
        kernels.insert(declaration.names.begin(), declaration.names.end());
    }
  }
  for (const auto& file : program.files()) {
    const auto& outline = file.outline;
    for (const auto& macro : outline.macros) {
      const auto is_telling = [&kernels](const SourceToken& token) {
        return kernels.contains(token.text);
      };
      const auto has = [&macro](std::string_view word) {
        return std::any_of(macro.rest.begin(), macro.rest.end(),
                           [word](const auto& token) { return token.text == word; });
      };
      if (std::any_of(macro.rest.begin(), macro.rest.end(), is_telling) ||
          (has("extern") && has("__shared__") && !has("[")))
        return true;
    }
    for (const auto& function : file.declarations) {
      for (auto i = function.body.value_or(function.end); i < function.end; ++i) {
        if (kernels.contains(outline.at(i)) && is_listed(outline.at(i + 1), "( < , )")) return true;
      }
    }
  }
  return false;
}

}  // namespace cukiln::detail
