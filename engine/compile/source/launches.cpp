#include "compile/source/launches.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace cukiln::detail {
namespace {

constexpr std::size_t most_instances = 256;
constexpr std::size_t most_argument_tokens = 64;
constexpr int most_template_depth = 4;

using Bindings = std::map<std::string_view, std::string>;

/// The parts of the `<...>` at `open`, with bound words replaced. Empty if it has no end nearby.
std::vector<std::string> angle_list(const Outline& outline, std::size_t open,
                                    const Bindings& bindings) {
  const auto& code = outline.code;
  std::vector<std::string> parts(1);
  int depth = 0;
  for (auto i = open + 1; i < std::min(code.size(), open + most_argument_tokens); ++i) {
    const auto text = code[i].text;
    if (text == ";" || text == "{" || parts.back().size() > 1024) break;
    if (depth == 0 && text == ">") return parts;
    depth += text == "<" || code[i].opens() ? 1 : text == ">" || code[i].closes() ? -1 : 0;
    if (depth == 0 && text == ",") {
      parts.emplace_back();
      continue;
    }
    auto& part = parts.back();
    if (!part.empty() && is_word_character(text[0]) && is_word_character(part.back())) part += ' ';
    const auto bound = bindings.find(text);
    part += bound == bindings.end() ? text : bound->second;
  }
  return {};
}

class LaunchFinder {
 public:
  explicit LaunchFinder(const Program& program) {
    for (const auto& file : program.files()) {
      for (const std::string_view name : file.outline.templates)
        kernels_.emplace(name.substr(name.rfind(':') + 1), name);
      for (const auto& declaration : file.declarations) add({&file.outline, &declaration});
    }
  }

  std::vector<LaunchedInstance> run() && {
    if (kernels_.empty()) return {};
    for (const auto& function : plain_) scan(function, {}, 0);
    return std::move(found_);
  }

 private:
  struct Function {
    const Outline* outline;
    const Declaration* declaration;

    std::string_view token(std::size_t i) const {
      i += declaration->first;
      return i < declaration->end ? outline->code[i].text : "";
    }
  };

  void add(const Function& function) {
    const auto& declaration = *function.declaration;
    if (declaration.markers.for_device() || declaration.kind == Declaration::Kind::type) return;
    const bool is_generic =
        function.token(0) == "template" && function.token(1) == "<" && function.token(2) != ">";
    if (!is_generic) plain_.push_back(function);
    if (!declaration.body || declaration.names.empty()) return;
    const auto name = declaration.names[0];
    if (is_generic) {
      generic_.emplace(name, function);
      return;
    }
    for (auto i = declaration.first; i < *declaration.body; ++i) {  // It may be a specialization.
      if (function.outline->code[i].text == name && function.outline->code[i + 1].text == "<")
        seen_.insert(fmt::format("{}<{}>", name, join(angle_list(*function.outline, i + 1, {}))));
    }
  }

  void scan(const Function& function, const Bindings& bindings, int depth) {
    const auto& code = function.outline->code;
    for (auto i = function.declaration->first;
         i + 1 < function.declaration->end && seen_.size() < most_instances; ++i) {
      const auto name = code[i].text;
      if (code[i + 1].text != "<" || (!kernels_.contains(name) && generic_.count(name) != 1))
        continue;
      const auto arguments = angle_list(*function.outline, i + 1, bindings);
      if (arguments.empty() || !seen_.insert(fmt::format("{}<{}>", name, join(arguments))).second)
        continue;
      if (const auto kernel = kernels_.find(name); kernel != kernels_.end()) {
        found_.push_back({fmt::format("{}<{}>", kernel->second, join(arguments)), depth == 0});
      } else if (depth < most_template_depth) {
        enter(generic_.find(name)->second, arguments, depth + 1);
      }
    }
  }

  void enter(const Function& generic, const std::vector<std::string>& arguments, int depth) {
    const auto parameters = angle_list(*generic.outline, generic.declaration->first + 1, {});
    if (parameters.size() != arguments.size()) return;
    Bindings bindings;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto heading = std::string_view(parameters[i]).substr(0, parameters[i].find('='));
      bindings[heading.substr(heading.rfind(' ') + 1)] = arguments[i];
    }
    scan(generic, bindings, depth);
  }

  std::map<std::string_view, std::string_view> kernels_;  // From the bare name to the full one.
  std::multimap<std::string_view, Function> generic_;
  std::vector<Function> plain_;
  std::set<std::string> seen_;
  std::vector<LaunchedInstance> found_;
};

}  // namespace

std::vector<LaunchedInstance> launched_instances(const Program& program) {
  return LaunchFinder(program).run();
}

}  // namespace cukiln::detail
