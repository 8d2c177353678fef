#include "compile/adapt/shared_classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cukiln::detail {
namespace {

constexpr auto shared_classes =
    "array tuple pair byte optional variant monostate span mdspan extents reference_wrapper "
    "atomic_ref ratio";

bool is_libcudacxx_name(const Outline& outline, std::size_t i) {
  return outline.at(i - 1) == "::" && (outline.at(i - 2) == "thrust" ||
                                       (outline.at(i - 2) == "std" && outline.at(i - 4) == "cuda"));
}

/// Those in which the choice of an overload, of a specialization or of a trait's value is made.
std::vector<TokenRange> deciding_ranges(const Preprocessed& code, const TokenEdits& edits) {
  const auto& outline = code.outline;
  const auto is_kept_function = [&edits](const Declaration& declaration) {
    return declaration.parameters && declaration.name && !edits.is_removed(*declaration.name);
  };
  const auto overload_set = [&](const Declaration& function) {
    const auto owner = function.parent
                           ? outline.at(code.declarations[*function.parent].name.value_or(0))
                           : function.owner;
    return fmt::format("{} {}", owner, outline.text_of({*function.name, *function.parameters}));
  };
  std::map<std::string, int> definitions;
  for (const auto& declaration : code.declarations) {
    if (is_kept_function(declaration) && declaration.body) ++definitions[overload_set(declaration)];
  }
  std::vector<TokenRange> ranges;
  for (const auto& declaration : code.declarations) {
    // To choose an overload that has lost its body is an error in any case.
    const bool is_callable = !declaration.body || !edits.is_removed(declaration.end - 1);
    if (is_kept_function(declaration) && is_callable && definitions[overload_set(declaration)] > 1)
      ranges.push_back({*declaration.parameters, outline.partners[*declaration.parameters]});
    if (declaration.is_specialization) {
      ranges.push_back(
          {declaration.heading, std::min({declaration.members.value_or(declaration.end),
                                          declaration.body.value_or(declaration.end),
                                          declaration.value.value_or(declaration.end)})});
    }
  }
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    if (outline.at(i + 1) == "<" &&
        (outline.at(i).starts_with("is_") || outline.at(i) == "same_as"))
      ranges.push_back({i, outline.after_group(i + 1)});
  }
  return ranges;
}

}  // namespace

Words classes_named_twice(const SourceFiles& program) {
  Words of_std;
  Words of_libcudacxx;
  for (const auto& file : program.files()) {
    if (file.is_library) continue;
    of_std.insert(file.outline.std_names.begin(), file.outline.std_names.end());
    for (std::size_t i = 0; i < file.outline.code.size(); ++i) {
      if (is_libcudacxx_name(file.outline, i)) of_libcudacxx.insert(file.outline.at(i));
    }
  }
  std::erase_if(of_libcudacxx, [&of_std](std::string_view name) {
    return !of_std.contains(name) || !is_listed(name, shared_classes);
  });
  return of_libcudacxx;
}

std::vector<std::size_t> classes_told_apart(const Preprocessed& code, const TokenEdits& edits) {
  const auto& outline = code.outline;
  Words of_std;
  std::vector<std::size_t> mentions;
  Words of_libcudacxx;
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    if (outline.at(i - 1) != "::" || edits.is_removed(i) ||
        !is_listed(outline.at(i), shared_classes))
      continue;
    const bool is_libcudacxx = is_libcudacxx_name(outline, i);
    if (!is_libcudacxx && outline.at(i - 2) != "std") continue;
    (is_libcudacxx ? of_libcudacxx : of_std).insert(outline.at(i));
    mentions.push_back(i);
  }
  std::erase_if(mentions, [&](std::size_t i) {
    return !of_std.contains(outline.at(i)) || !of_libcudacxx.contains(outline.at(i));
  });
  if (mentions.empty()) return {};

  const auto first_in = [&mentions](TokenRange range) -> std::optional<std::size_t> {
    const auto mention = std::lower_bound(mentions.begin(), mentions.end(), range.first);
    if (mention == mentions.end() || *mention >= range.end) return std::nullopt;
    return *mention;
  };
  std::map<std::string_view, std::size_t> aliases;
  for (const auto& declaration : code.declarations) {
    const auto mention = first_in({declaration.first, declaration.end});
    if (mention && declaration.kind == Declaration::Kind::alias && declaration.name)
      aliases.emplace(outline.at(*declaration.name), *mention);
  }
  std::set<std::size_t> found;
  for (const auto range : deciding_ranges(code, edits)) {
    if (const auto mention = first_in(range)) found.insert(*mention);
    for (auto i = range.first; i < range.end; ++i) {
      const auto alias = aliases.find(outline.at(i));
      if (alias != aliases.end() && !edits.is_removed(i)) found.insert(alias->second);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace cukiln::detail
