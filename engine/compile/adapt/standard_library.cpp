#include "compile/adapt/standard_library.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/library_tables.hpp"
#include "compile/adapt/toolkit_headers.hpp"
#include "compile/scan/replaced_builtins.hpp"
#include "platform/files.hpp"
#include "toolkit/search.hpp"

namespace cukiln::detail {
namespace {

/// CUtensorMap, CU_TENSOR_MAP_SWIZZLE_NONE, cuuint64_t.
bool is_driver_name(std::string_view word) {
  return word.starts_with("CU_") || word.starts_with("cuuint") ||
         (word.size() > 2 && word.starts_with("CU") && word[2] >= 'a' && word[2] <= 'z');
}

std::string include_from_libcudacxx(std::string_view header) {
  if (header != "algorithm") return fmt::format("#include <cuda/std/{}>\n", header);
  return "#if __has_include(<cuda/std/__algorithm_>)\n"  // Its name before it was made public.
         "#include <cuda/std/__algorithm_>\n#else\n#include <cuda/std/algorithm>\n#endif\n";
}

/// A template of ours around libcu++'s, so that a trait derives from our std::true_type, and so
/// that a program can specialize it. Empty where a using-declaration will do.
std::string own_template_for(std::string_view name, std::string_view header) {
  const bool is_predicate =
      header == "ratio" ? name.ends_with("equal") || is_listed(name, "ratio_less ratio_greater")
                        : header == "type_traits" && name != "is_constant_evaluated" &&
                              (name.starts_with("is_") || name.starts_with("has_"));
  if (is_predicate || name == "rank") {
    return fmt::format(
        "template <class... __T> struct {0} : integral_constant<{1}, "
        "::cuda::std::{0}<__T...>::value> {{}}; "
        "__STD_VALUE({0})\n",
        name, is_predicate ? "bool" : "size_t");
  }
  if (name == "extent") {
    return "template <class __T, unsigned __N = 0> struct extent : integral_constant<size_t, "
           "::cuda::std::extent<__T, __N>::value> {};\n#if __cplusplus >= 201402L\n"
           "template <class __T, unsigned __N = 0> constexpr size_t extent_v = extent<__T, "
           "__N>::value;\n#endif\n";
  }
  const bool is_operator =
      header == "functional" &&
      !is_listed(name, "identity invoke not_fn mem_fn ref cref reference_wrapper");
  if (!is_operator && !is_listed(name, "iterator_traits pointer_traits")) return {};
  return fmt::format("template <class __T{1}> struct {0} : ::cuda::std::{0}<__T> {{}};\n", name,
                     is_operator ? " = void" : "");
}

bool declares(const SourceFiles& program, std::string_view name) {
  return std::any_of(program.files().begin(), program.files().end(), [name](const auto& file) {
    return !file.is_library && std::any_of(file.declarations.begin(), file.declarations.end(),
                                           [name](const auto& declaration) {
                                             return declaration.is_function() &&
                                                    declaration.names == std::vector{name};
                                           });
  });
}

/// What a program defines itself. A macro under a test for it is meant as a fallback.
Words own_names(const SourceFiles& program) {
  Words names;
  for (const auto& file : program.files()) {
    for (const auto& macro : file.outline.macros) {
      if (!file.outline.tested.contains(macro.name)) names.insert(macro.name);
    }
    for (const auto& declaration : file.declarations) {
      if (!declaration.parent) names.insert(declaration.names.begin(), declaration.names.end());
    }
  }
  return names;
}

}  // namespace

bool StandardLibrary::has_std(std::string_view name) {
  return !library_parts().part_of_std(name).empty() || !libcudacxx_header_of(name).empty();
}

void StandardLibrary::read(const Outline* kept) {
  const auto is_guess = [](const auto& entry) { return entry.second == Need::mentioned; };
  std::erase_if(globals_, is_guess);
  std::erase_if(std_names_, is_guess);
  extra_parts_.clear();
  std::vector<const Outline*> outlines;
  for (const auto& file : program_.files()) outlines.push_back(&file.outline);
  has_include_ = std::any_of(outlines.begin(), outlines.end(),
                             [](const Outline* outline) { return outline->has_include; });
  if (kept != nullptr) outlines.push_back(kept);
  const auto& parts = library_parts();
  const auto own = own_names(program_);
  for (const auto* outline : outlines) {
    for (const auto word : outline->words) {
      const auto definition = parts.definitions.find(word);
      if (definition != parts.definitions.end() && !own.contains(word) &&
          (definition->second.unasked || has_include_))
        globals_.emplace(word, Need::mentioned);
    }
  }
  if (kept != nullptr) outlines = {kept};
  bool opens_std = false;
  for (const auto* outline : outlines) {
    opens_std |= outline->opens_std;
    for (const auto word : outline->words) {
      driver_api_ = driver_api_ || is_driver_name(word);
      if (!replacement_of_builtin(word).empty() || !builtin_replaced_by(word).empty())
        extra_parts_.insert("math_builtins");
      if (word == "__std_value") extra_parts_.insert("builtins");
      if (word == "__host") extra_parts_.insert("stand_ins");
      if (word == "pow" && kept != nullptr && declares(program_, word))
        extra_parts_.insert("other_pow");
    }
  }
  for (const auto* outline : outlines) {
    for (const auto name : opens_std ? Words{} : outline->std_names)
      std_names_.emplace(name, Need::mentioned);
  }
}

std::vector<std::string> StandardLibrary::supply(const std::vector<LogMessage>& errors) {
  std::vector<std::string> changes;
  for (const auto& error : errors) {
    if (const auto missing = missing_name_of(error, program_.sources())) {
      if (supply_missing(*missing, is_in_name_expression(error)))
        changes.push_back(fmt::format("'{}' is supplied", missing->name));
    } else if (const auto name = error.subject(MessageKind::overloaded_function);
               !name.empty() && library_parts().part_of_std(name) == "cmath") {
      if (supply_std(std::string(name)))
        changes.push_back(fmt::format("'{}' gets its overloads", name));
    } else if (error.is(MessageKind::too_few_arguments) &&
               contains(program_.sources().place(error.file, error.line, 0).source_line, "cuda") &&
               !std::exchange(default_arguments_, true)) {
      changes.emplace_back("the device's runtime gets its default arguments");
    }
  }
  return changes;
}

bool StandardLibrary::supply_missing(const MissingName& missing, bool in_kernel_name) {
  const auto& name = missing.name;
  if (missing.scope == "std") return supply_std(name);
  if (name == "__builtin_bit_cast") return !std::exchange(lacks_bit_cast_, true);
  if (!missing.scope.empty()) return false;
  if (is_driver_name(name) && !std::exchange(driver_api_, true)) return true;
  const auto& definitions = library_parts().definitions;
  if (const auto definition = definitions.find(name); definition != definitions.end()) {
    return (definition->second.unasked || has_include_ || in_kernel_name) &&
           std::exchange(globals_[name], Need::missed) != Need::missed;
  }
  return (mentions(program_, "std") || library_parts().part_of_std(name) == "cmath") &&
         supply_std(name);
}

bool StandardLibrary::supply_std(const std::string& name) {
  if (!has_std(name)) return false;
  auto& need = std_names_[name];
  if (need != Need::mentioned) return false;
  need = Need::missed;
  return names_first_ = true;
}

bool StandardLibrary::withdraw_clash(const LogMessage& error) {
  if (error.file == path_of_part("names")) {  // This release of libcu++ lacks a name.
    const auto header = missing_header_of(error);
    const auto missing = missing_name_of(error, program_.sources());
    bool changed = false;
    for (auto& [name, need] : std_names_) {
      const auto own_header = libcudacxx_header_of(name);
      if (missing ? missing->name == name : !own_header.empty() && header.ends_with(own_header))
        changed |= std::exchange(need, Need::withdrawn) != Need::withdrawn;
    }
    return changed;
  }
  // A name that is misused, as in `INFINITY + pointer`, is missed in the next round and stays.
  const auto line = program_.sources().place(error.file, error.line, 0).source_line;
  const auto at_caret = word_at(line, static_cast<std::size_t>(std::max(error.column, 1) - 1));
  const auto entry = globals_.find(at_caret);
  if (entry == globals_.end() || entry->second != Need::mentioned) return false;
  entry->second = Need::withdrawn;
  return true;
}

bool StandardLibrary::try_other_int64(const std::vector<LogMessage>& errors) {
  const auto is_about_int64 = [](const LogMessage& error) {
    const auto names_it = [](std::string_view text) {
      return contains(text, "int64_t") || contains(text, "intptr_t") || contains(text, "intmax_t");
    };
    return (names_it(error.text) && !error.is(MessageKind::undefined_name)) ||
           std::any_of(error.notes.begin(), error.notes.end(),
                       [&names_it](const LogNote& note) { return names_it(note.text); });
  };
  if (int64_changes_ == 2 || errors.empty() ||
      (!int64_is_long_long() && !is_about_int64(errors.front())))
    return false;
  ++int64_changes_;
  return true;
}

std::string StandardLibrary::with_int64(std::string_view text) const {
  if (!int64_is_long_long()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    std::string line(take_line(text));
    const auto name = name_defined_by(line);
    const auto type = line.find(" long ");
    if (type != std::string::npos && (name.starts_with("int") || name.starts_with("uint")))
      line.insert(type, " long");
    result += line + '\n';
  }
  return result;
}

std::string StandardLibrary::prelude() const {
  std::string text;
  for (const auto& [name, need] : globals_) {
    if (need != Need::withdrawn) text.append(library_parts().definitions.at(name).line) += '\n';
  }
  if (contains(text, "__std_")) text.insert(0, library_parts().texts.at("builtins"));
  if (lacks_bit_cast_) text.insert(0, library_parts().texts.at("bit_cast"));
  for (const auto part : extra_parts_) text += library_parts().texts.at(part);
  if (default_arguments_) text += library_parts().texts.at("device_runtime");
  return with_int64(text) + (names_first_ ? include_of("names") : "");
}

std::string StandardLibrary::names_header() const {
  std::set<std::string> includes;
  std::string declarations;
  Words wrapped;
  for (const auto& [name, need] : std_names_) {
    if (need == Need::withdrawn) continue;
    if (const auto part = library_parts().part_of_std(name); !part.empty()) {
      includes.insert(include_of(part));
    } else if (const auto header = libcudacxx_header_of(name); !header.empty()) {
      includes.insert(include_from_libcudacxx(header));
      if (name == "numbers") {
        declarations += "namespace numbers = ::cuda::std::numbers;\n";
      } else if (auto own = own_template_for(without_trait_suffix(name), header); !own.empty()) {
        includes.insert(include_of("traits"));
        if (wrapped.insert(without_trait_suffix(name)).second) declarations += own;
      } else if (name != "tuple_size" && name != "tuple_element") {
        declarations += fmt::format("using ::cuda::std::{};\n", name);
      }
    }
  }
  // These come last, as a using-declaration brings only the overloads that it can see.
  return fmt::format("#pragma once\nextern \"C++\" {{\n{}namespace std {{\n{}}}\n}}\n",
                     join({includes.begin(), includes.end()}, ""), declarations);
}

void StandardLibrary::add_headers(std::vector<NamedText>& texts) const {
  auto directories = program_.include_directories();
  std::erase_if(directories, holds_host_library);
  const auto users_have = [&directories](std::string_view name) {
    return std::any_of(directories.begin(), directories.end(),
                       [name](const std::string& directory) {
                         return is_file(fmt::format("{}/{}", directory, name));
                       });
  };
  for (const auto& header : standard_headers()) {
    std::string text;
    for (const auto part : set_of(header.parts)) text += include_of(part);
    for (const auto name : set_of(header.names)) {
      if (!name.ends_with('*') &&
          (contains(name, "/") || name.starts_with("cu") || !users_have(name)))
        texts.push_back({std::string(name), text});
    }
  }
  unshadow_libcudacxx(program_, texts);
  Words by_prefix;
  for (const auto& file : program_.files()) {
    for (std::size_t i = 0; i < file.included.size(); ++i) {
      const auto& name = file.outline.includes[i].name;
      if (!file.included[i] && find_standard_header(name) == &standard_headers().back() &&
          by_prefix.insert(name).second)
        texts.push_back({name, ""});
    }
  }
  for (auto& header : adapted_toolkit_headers(program_, driver_api_))
    texts.push_back(std::move(header));
}

std::vector<NamedText> StandardLibrary::texts() const {
  std::vector<NamedText> texts{{path_of_part("prelude"), prelude()}};
  if (!has_include_ && !names_first_) return texts;
  texts.push_back({path_of_part("names"), names_header()});
  for (const auto& [part, text] : library_parts().texts)
    texts.push_back({path_of_part(part), with_int64(text)});
  add_headers(texts);
  return texts;
}

}  // namespace cukiln::detail
