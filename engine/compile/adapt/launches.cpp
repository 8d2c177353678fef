#include "compile/adapt/launches.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace cukiln::detail {
namespace {

constexpr std::size_t most_instances = 256;
constexpr std::size_t most_visits = 4096;
constexpr std::size_t longest_argument = 1024;
constexpr int most_template_depth = 8;

/// The template parameters, constants and aliases in scope, as text that is valid anywhere.
using Bindings = std::map<std::string_view, std::string>;

class LaunchFinder {
 public:
  explicit LaunchFinder(const Preprocessed& code)
      : outline_(code.outline), list_(code.declarations) {
    for (const auto& declaration : list_) {
      if (declaration.parent || declaration.is_specialization || declaration.is_instantiation)
        continue;
      const bool is_member = !declaration.owner.empty() && generic_.contains(declaration.owner);
      for (const auto name : declaration.names) {
        if (!is_member) scopes_.emplace(name, declaration.scope);
      }
      if (!declaration.is_template || (declaration.names.empty() && !is_member)) continue;
      if (declaration.markers.kernel && !declaration.names.empty()) {
        kernels_.emplace(declaration.names[0]);
      } else if (!declaration.markers.device_only() && (declaration.body || declaration.members)) {
        generic_.emplace(is_member ? declaration.owner : declaration.names[0], &declaration);
      }
    }
    for (const auto& declaration : list_) {
      if (declaration.parent && declaration.is_template && declaration.body &&
          !declaration.names.empty() && !declaration.markers.for_device())
        generic_.emplace(declaration.names[0], &declaration);
      if (declaration.is_specialization && !declaration.is_template && declaration.name &&
          outline_.at(*declaration.name + 1) == "<" && !declaration.markers.kernel)
        seen_.insert(instance_name(outline_.at(*declaration.name),
                                   arguments_at(*declaration.name + 1, {}, declaration.scope)));
    }
  }

  std::vector<LaunchedInstance> run() && {
    for (const auto& declaration : list_) {
      if (!kernels_.empty() && !declaration.markers.for_device() && !declaration.members &&
          !is_generic(declaration))
        scan(declaration, {}, 0);
    }
    return std::move(found_);
  }

 private:
  static std::string instance_name(std::string_view name,
                                   const std::vector<std::string>& arguments) {
    return fmt::format("{}<{}>", name, join(arguments));
  }

  bool is_generic(const Declaration& declaration) const {
    return declaration.is_template ||
           (declaration.parent && is_generic(list_[*declaration.parent]));
  }

  /// The namespace in which a name is declared, as seen from `scope`.
  std::string_view scope_of(std::string_view name, std::string_view scope) const {
    std::optional<std::string_view> best;
    const auto [first, end] = scopes_.equal_range(name);
    for (auto entry = first; entry != end; ++entry) {
      if (scope.starts_with(entry->second) && (!best || entry->second.size() > best->size()))
        best = entry->second;
    }
    return best.value_or(first == end ? "" : first->second);
  }

  std::string text_of(TokenRange range, const Bindings& bindings, std::string_view scope) const {
    std::string text;
    for (auto i = range.first; i < range.end && text.size() < longest_argument; ++i) {
      const auto token = outline_.at(i);
      if (!text.empty() && is_word_character(token[0]) && is_word_character(text.back()))
        text += ' ';
      const bool is_free = outline_.code[i].is_word() && !is_listed(outline_.at(i - 1), ":: . ->");
      const auto bound = is_free ? bindings.find(token) : bindings.end();
      if (bound != bindings.end()) {
        text += bound->second;
      } else {
        text.append(is_free ? scope_of(token, scope) : "") += token;
      }
    }
    return text;
  }

  std::vector<std::string> arguments_at(std::size_t open, const Bindings& bindings,
                                        std::string_view scope) const {
    std::vector<std::string> arguments;
    for (const auto range : outline_.split(open, outline_.after_group(open) - 1))
      arguments.push_back(text_of(range, bindings, scope));
    return arguments;
  }

  /// `const int N = 4;`, `using T = float;` and `typedef float T;` in a function.
  void bind_local(std::size_t keyword, const Declaration& function, Bindings& bindings) const {
    auto end = keyword;
    while (end < function.end && !is_listed(outline_.at(end), "; ) }"))
      end = outline_.after_group(end);
    if (outline_.at(end) != ";") return;
    if (outline_.at(keyword) == "typedef") {
      bindings[outline_.at(end - 1)] = text_of({keyword + 1, end - 1}, bindings, function.scope);
      return;
    }
    std::string type;
    for (const auto [first, last] : outline_.split(keyword, end)) {
      auto equals = first;
      while (equals < last && outline_.at(equals) != "=") equals = outline_.after_group(equals);
      if (equals >= last) return;
      if (first == keyword + 1) type = text_of({first, equals - 1}, bindings, function.scope);
      const auto value = text_of({equals + 1, last}, bindings, function.scope);
      const bool is_literal =
          equals + 2 == last && outline_.code[last - 1].kind == SourceToken::Kind::number;
      bindings[outline_.at(equals - 1)] = type.empty() || (is_literal && type == "int") ? value
                                          : type == "auto" ? fmt::format("({})", value)
                                                           : fmt::format("(({})({}))", type, value);
    }
  }

  /// Tells most overloads apart: for each parameter, whether it is a pointer.
  std::vector<bool> shape_of(const Declaration& function) const {
    std::vector<bool> shape;
    if (!function.parameters) return shape;
    for (const auto range :
         outline_.split(*function.parameters, outline_.partners[*function.parameters]))
      shape.push_back(contains(text_of(range, {}, ""), "*"));
    return shape;
  }

  void scan(const Declaration& function, Bindings bindings, int depth) {
    for (auto i = function.heading;
         i + 1 < function.end && found_.size() < most_instances && seen_.size() < most_visits;
         ++i) {
      const auto name = outline_.at(i);
      if (is_listed(name, "const constexpr using typedef") &&
          i > function.body.value_or(function.members.value_or(function.end)))
        bind_local(i, function, bindings);
      if (outline_.at(i + 1) != "<" || !outline_.closing_angle(i + 1)) continue;
      const auto after = outline_.at(outline_.after_group(i + 1));
      const bool is_kernel = kernels_.contains(name) && (after != "(" || !generic_.contains(name));
      if (!is_kernel && !generic_.contains(name)) continue;
      const auto arguments = arguments_at(i + 1, bindings, function.scope);
      if (is_kernel && !seen_.insert(instance_name(name, arguments) + " kernel").second) continue;
      if (is_kernel) {
        const bool is_local = std::any_of(
            outline_.code.begin() + i, outline_.code.begin() + outline_.after_group(i + 1),
            [&bindings](const auto& token) { return bindings.contains(token.text); });
        found_.push_back(
            {std::string(scope_of(name, function.scope)) + instance_name(name, arguments),
             depth == 0 && !is_local});
      } else if (depth < most_template_depth) {
        const auto instance = instance_name(name, arguments);
        for (auto [entry, end] = generic_.equal_range(name); entry != end; ++entry) {
          const auto& generic = *entry->second;
          if (function.is_instantiation && function.parameters && generic_.count(name) > 1 &&
              shape_of(function) != shape_of(generic))
            continue;
          if (!seen_.contains(instance) &&
              seen_.insert(fmt::format("{} {}", instance, generic.first)).second)
            enter(generic, arguments, depth + 1);
        }
      }
    }
  }

  void enter(const Declaration& generic, const std::vector<std::string>& arguments, int depth) {
    const auto open = generic.first + 1;
    const auto parameters = outline_.split(open, outline_.after_group(open) - 1);
    if (parameters.size() < arguments.size()) return;
    Bindings bindings;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      auto equals = parameters[i].first;
      while (equals < parameters[i].end && outline_.at(equals) != "=")
        equals = outline_.after_group(equals);
      if (i >= arguments.size() && equals >= parameters[i].end) return;  // It is deduced.
      bindings[outline_.at(equals - 1)] =
          i < arguments.size() ? arguments[i]
                               : text_of({equals + 1, parameters[i].end}, bindings, generic.scope);
    }
    scan(generic, bindings, depth);
  }

  const Outline& outline_;
  const std::vector<Declaration>& list_;
  Words kernels_;
  std::multimap<std::string_view, std::string_view> scopes_;
  std::multimap<std::string_view, const Declaration*> generic_;  // A class has its members too.
  std::set<std::string> seen_;
  std::vector<LaunchedInstance> found_;
};

}  // namespace

std::vector<LaunchedInstance> launched_instances(const Preprocessed& code) {
  return LaunchFinder(code).run();
}

}  // namespace cukiln::detail
