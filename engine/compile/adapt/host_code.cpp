#include "compile/adapt/host_code.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/library_tables.hpp"
#include "compile/messages/subjects.hpp"
#include "diagnostics/names.hpp"

namespace cukiln::detail {
namespace {

/// The stub of a function is numbered by its declaration, above all other stand-ins.
constexpr std::size_t first_stub = 1'000'000'000;

/// `f` for "void ns::A<int>::f<2>(int)", and "operator" for any of those.
std::string own_name_of(std::string_view function) {
  const auto qualified = split_function(std::string(function)).name;
  std::string_view name;
  int depth = 0;
  for (const auto& token : tokenize(qualified)) {
    depth += token.text == "<" ? 1 : token.text == ">" ? -1 : 0;
    if (depth == 0 && token.is_word()) name = token.text;
    if (name == "operator") break;
  }
  return std::string(name);
}

/// Whether a variable is certainly only read at this token.
bool is_read_only_use(const Outline& outline, std::size_t i) {
  const auto next = outline.at(i + 1);
  const bool is_operand = is_listed(next, "* / % ] ?") ||
                          (is_listed(next, "+ - < >") && outline.at(i + 2) != next) ||
                          (is_listed(outline.at(i - 1), "< / %") && is_listed(next, "; )"));
  return is_operand && outline.at(i + 2) != "=" && !is_listed(outline.at(i - 1), "& + -");
}

}  // namespace

HostCode::HostCode(const SourceFiles& program, const Preprocessed& code, Roots roots)
    : program_(program),
      code_(code),
      list_(code.declarations),
      index_(code),
      roots_(std::move(roots)),
      repairs_(list_.size()) {
  for (std::size_t i = 0; i < list_.size(); ++i) has_host_side_ |= !why_host(i).empty();
  for (const auto& directive : code.directives) {
    if (directive.kind != Preprocessed::Directive::Kind::library) continue;
    const auto* header = find_standard_header(header_in(directive.text));
    has_host_side_ |= header != nullptr && header->host_only;
  }
  // Under nvcc a function without __device__ is the host's, so its body waits until it is missed.
  roots_.all_helpers = !has_host_side_;
  decide();
}

bool HostCode::is_certain(const SourceFiles& program) {
  for (const auto& file : program.files()) {
    for (const auto& declaration : file.declarations) {
      if (!file.is_library && declaration.body && !declaration.names.empty() &&
          declaration.is_plain && !declaration.markers.for_device() &&
          !file.outline.conditional[declaration.first])
        return true;
    }
  }
  return false;
}

bool HostCode::is_in(const Preprocessed& code) {
  const auto is_host_header = [](const Preprocessed::Directive& directive) {
    return directive.kind == Preprocessed::Directive::Kind::library &&
           is_host_algorithms_header(header_in(directive.text));
  };
  return std::any_of(code.directives.begin(), code.directives.end(), is_host_header) ||
         std::any_of(code.declarations.begin(), code.declarations.end(),
                     [](const Declaration& declaration) {
                       return declaration.body && !declaration.markers.for_device();
                     });
}

std::string_view HostCode::why_host(std::size_t index) const {
  return why_host_function(code_, list_[index], index_.markers_of(index), roots_.keep_unused);
}

void HostCode::decide() {
  for (std::size_t refusals = ~std::size_t{0};
       std::exchange(refusals, refused_.size()) != refused_.size();) {
    reach_ = find_reach(code_, index_, repairs_, roots_);
    refuse_host_variables();
    for (const auto& [index, cause] : lost_values_) {
      if (needs_value_of(list_[index].names[0])) refuse_names(index, cause);
    }
  }
}

bool HostCode::needs_value_of(std::string_view name) const {
  const auto& outline = code_.outline;
  for (std::size_t token = 0; token < outline.code.size(); ++token) {
    const auto user = outline.at(token) == name ? index_.around(token) : std::nullopt;
    if (!user || reach_.levels[*user] == Reachability::Level::none || token == list_[*user].name ||
        (token >= list_[*user].body.value_or(token + 1) && !reach_.keeps_body[*user]))
      continue;
    if (!is_listed(outline.at(token - 2), "sizeof decltype") || outline.at(token - 1) != "(")
      return true;
  }
  return false;
}

/// A variable without __device__ would live on the device, where host code cannot fill it.
void HostCode::refuse_host_variables() {
  const auto& outline = code_.outline;
  std::multimap<std::string_view, std::size_t> variables;
  for (std::size_t i = 0; i < list_.size(); ++i) {
    const auto& variable = list_[i];
    const bool is_object = variable.kind == Declaration::Kind::variable ||
                           (variable.has_declarators && !variable.is_typedef);
    if (reach_.levels[i] == Reachability::Level::none || !is_object ||
        variable.markers.for_device() || variable.is_constexpr ||
        (variable.parent && !variable.is_static) || !repairs_[i].patches.empty())
      continue;
    // CUDA has removed these, which is the thing to say.
    if (const auto type = type_name_in(outline, {variable.heading, variable.end});
        type && is_listed(outline.at(*type), "texture surface") &&
        index_.named(outline.at(*type)).empty())
      continue;
    for (const auto name : variable.names) {
      if (!variable.is_const &&
          (!variable.members || name != outline.at(variable.name.value_or(0))))
        variables.emplace(name, i);
      const auto all = index_.named(name);
      const bool is_defined = std::any_of(all.begin(), all.end(), [this](std::size_t other) {
        return !list_[other].is_extern || list_[other].value;
      });
      if (!is_defined && has_host_side_ && !roots_.keep_unused)
        refuse_names(i, {Exclusion::Kind::variable, describe(i).spot, std::string(name),
                         "is defined in another file of the host's"});
    }
  }
  for (std::size_t token = 0; token < outline.code.size() && !variables.empty(); ++token) {
    const auto [first, end] = variables.equal_range(outline.at(token));
    const auto user = first == end ? std::nullopt : index_.around(token);
    if (!user || outline.at(token - 1) == ".") continue;
    const auto& declaration = list_[*user];
    const bool is_run = reach_.levels[*user] != Reachability::Level::none &&
                        (!declaration.body ||
                         (reach_.keeps_body[*user] &&
                          (!has_host_side_ || is_device_code(token) ||
                           roots_.helpers.contains(outline.at(declaration.name.value_or(0))))));
    const bool only_declares = declaration.is_function()
                                   ? !declaration.body || token < *declaration.body
                                   : !declaration.value || token < *declaration.value;
    if (is_run || only_declares || is_device_code(token)) continue;
    for (auto entry = first; entry != end; ++entry) {
      const auto& variable = list_[entry->second];
      const auto name = variable.name.value_or(variable.first);
      const bool is_scalar = outline.at(name + 1) != "[" && outline.at(name - 1) != "*";
      if (is_scalar && is_read_only_use(outline, token)) continue;
      refuse_names(entry->second, {Exclusion::Kind::variable, code_.spot_of(token),
                                   std::string(entry->first), "may be written by host code here"});
    }
  }
}

void HostCode::refuse_names(std::size_t index, const Exclusion& cause) {
  const auto& declaration = list_[index];
  if (repairs_[index].is_left_out || (declaration.parent && !repairs_[index].patches.empty()))
    return;
  // The definition of a static member: its declaration in the class is the one to replace.
  if (!declaration.parent && index_.names_class(declaration.owner)) {
    repairs_[index].is_left_out = true;
    for (const auto other : index_.named(declaration.names[0])) {
      if (list_[other].parent &&
          (list_[other].is_static || list_[other].kind == declaration.kind) &&
          code_.outline.at(list_[*list_[other].parent].name.value_or(0)) == declaration.owner)
        refuse_names(other, cause);
    }
    return;
  }
  for (const auto name : declaration.names) {
    refused_.try_emplace(name, cause).first->second.name = name;
    if (declaration.parent) continue;
    absent_.insert(name);
    std::optional<std::size_t> first;
    for (const auto other : index_.named(name)) {
      const auto& twin = list_[other];
      const bool is_same = twin.scope == declaration.scope || twin.is_specialization ||
                           declaration.is_specialization;
      if (twin.parent || twin.is_function() || !is_same || index_.names_class(twin.owner)) continue;
      if (twin.markers.for_device() && other != index) continue;
      first = first.value_or(other);
      repairs_[other].is_left_out = true;
    }
    if (first) tombstones_[*first].insert(name);
  }
  if (declaration.parent) {
    const auto number = [&](const std::string& key) {
      const auto id = numbers_.try_emplace(key, numbers_.size()).first->second;
      causes_.try_emplace(id, cause);
      return id;
    };
    patch(index, StandIns(code_, index_, absent_, number).for_member(declaration, 0));
    return;
  }
  for (std::size_t i = 0; i < list_.size(); ++i) {
    const auto& names = declaration.names;
    if (std::find(names.begin(), names.end(), list_[i].owner) != names.end())
      repairs_[i].is_left_out = true;
  }
}

bool HostCode::patch(std::size_t index, const std::vector<Patch>& patches) {
  auto& own = repairs_[index].patches;
  bool changed = false;
  for (const auto& patch : patches) {
    const auto is_same = [&patch](const Patch& old) {
      return old.range.first == patch.range.first && old.text == patch.text;
    };
    if (std::any_of(own.begin(), own.end(), is_same)) continue;
    own.push_back(patch);
    changed = true;
  }
  return changed;
}

void HostCode::write(TokenEdits& edits) const {
  std::size_t buried = 0;
  for (std::size_t i = 0; i < list_.size(); ++i) {
    const auto& declaration = list_[i];
    if (edits.is_removed(declaration.end - 1)) continue;  // With its class.
    if (reach_.levels[i] == Reachability::Level::none) {
      std::string text;
      if (const auto names = tombstones_.find(i); names != tombstones_.end()) {
        for (const auto name : names->second) text += tombstone(name, buried++);
      }
      edits.replace({declaration.first, declaration.end}, text);
      continue;
    }
    if (repairs_[i].becomes_constexpr)
      edits.insert_before(code_.outline.after_attributes(declaration.heading), "constexpr");
    for (const auto& [range, text] : repairs_[i].patches) edits.replace(range, text);
    if (declaration.is_function()) write_function(i, edits);
  }
}

void HostCode::write_function(std::size_t index, TokenEdits& edits) const {
  const auto& function = list_[index];
  if (reach_.keeps_body[index]) return;
  const TokenRange body{function.body.value_or(function.end - 1), function.end};
  const auto name = function.names.empty() ? "" : function.names[0];
  const auto others = index_.named(name);
  const bool is_virtual =
      function.parent && !function.value && !index_.markers_of(index).for_device() &&
      std::any_of(others.begin(), others.end(),
                  [this](std::size_t other) { return list_[other].is_virtual; });
  const bool is_defined_apart =
      !function.body && std::any_of(others.begin(), others.end(), [this](std::size_t other) {
        return !list_[other].parent && reach_.keeps_body[other];
      });
  if (is_virtual && !reach_.needed_words.contains(name) && !is_defined_apart) {
    // A table of virtual functions names it, where nvcc has a null pointer.
    edits.replace(body, "{ for (;;) __trap(); }");
  } else if (function.body) {
    // The compiler demands the body of a function that no other file could define.
    const bool has_stub = function.is_internal && !function.is_special && !function.deduces_type &&
                          !heading_repairs_.contains(index);
    edits.replace(body,
                  has_stub ? fmt::format("{{ {}; }}", missing_code(first_stub + index)) : ";");
  }
}

std::vector<std::size_t> HostCode::bodiless_functions(std::string_view function) const {
  if (const auto number = stand_in_number(function)) {
    const auto index = *number - first_stub;
    return index < list_.size() ? std::vector{index} : std::vector<std::size_t>{};
  }
  std::vector<std::size_t> found;
  for (const auto i : index_.named(own_name_of(function))) {
    // It may be this one, which another unit defines.
    if (list_[i].is_function() && !list_[i].body && list_[i].markers.device_only() &&
        !list_[i].parent)
      return {};
    if (list_[i].body && !reach_.keeps_body[i]) found.push_back(i);
  }
  return found;
}

std::vector<std::string> HostCode::restore_helpers(const std::vector<std::string>& undefined) {
  std::vector<std::string> changes;
  for (const auto& function : undefined) {
    for (const auto i : bodiless_functions(function)) {
      const auto name = code_.outline.at(list_[i].name.value_or(0));
      if (!repairs_[i].loses_body && why_host(i).empty() && roots_.helpers.insert(name).second)
        changes.push_back(fmt::format("'{}' gets its body back, as device code calls it", name));
    }
  }
  if (!changes.empty()) decide();
  return changes;
}

std::optional<HostCode::Exclusion> HostCode::cause_of_undefined(std::string_view function) const {
  if (const auto number = stand_in_number(function); number && causes_.contains(*number))
    return causes_.at(*number);
  if (contains(function, "__host::")) {  // A special member of a stand-in.
    const auto cause =
        causes_.find(parse_unsigned(word_at(function, function.find('<') + 1)).value_or(~0U));
    return cause != causes_.end() ? cause->second : causes_.begin()->second;
  }
  const auto candidates = bodiless_functions(function);
  for (const auto i : candidates) {
    if (const auto failed = failed_bodies_.find(i); failed != failed_bodies_.end())
      return failed->second;
  }
  for (const auto i : candidates) {
    if (!why_host(i).empty()) return describe(i);
  }
  return std::nullopt;
}

std::optional<HostCode::Exclusion> HostCode::cause_of_lost_name(const PlacedError& error) const {
  const auto index = index_.around(error.tokens[0]);
  const auto name = code_.outline.at(error.tokens[0]);
  const auto missing = missing_name_of(error.message, program_.sources());
  if (!index || !missing || missing->name != name || !missing->scope.empty()) return std::nullopt;
  for (const auto& [range, text] : repairs_[*index].patches) {
    const auto start = text.find("__host::__code");
    for (auto i = range.first; start != std::string::npos && i < range.end; ++i) {
      if (code_.outline.at(i) == name) return cause_of_undefined(text.substr(start));
    }
  }
  return std::nullopt;
}

std::optional<HostCode::Exclusion> HostCode::cause_of(const PlacedError& error) const {
  const auto& message = error.message;
  if (message.mentions("__host_only")) {
    const auto number = message.instantiations.empty()
                            ? std::nullopt
                            : stand_in_number(message.instantiations[0].text);
    if (number && causes_.contains(*number)) return causes_.at(*number);
  }
  if (const auto start = message.text.find("__host::__"); start != std::string::npos)
    return cause_of_undefined(message.text.substr(start));
  for (const auto& note : message.notes) {
    if (const auto start = note.text.find("__host::__code"); start != std::string::npos)
      return cause_of_undefined(note.text.substr(start));
  }
  if (error.tokens.empty() || program_.sources().is_toolkit(message.file)) return std::nullopt;
  if (auto cause = cause_of_lost_name(error)) return cause;
  const auto& outline = code_.outline;
  for (auto token = error.tokens[0];; token += 2) {
    if (outline.at(token) == "::") ++token;
    if (const auto refused = refused_.find(outline.at(token)); refused != refused_.end())
      return refused->second;
    if (outline.at(token + 1) != "::") return std::nullopt;
  }
}

std::optional<Spot> HostCode::use_of(std::string_view name) const {
  for (std::size_t i = 0; i < list_.size(); ++i) {
    if (!reach_.keeps_body[i]) continue;
    for (auto token = list_[i].body.value_or(0); token < list_[i].end; ++token) {
      if (code_.outline.at(token) == name) return code_.spot_of(token);
    }
  }
  return std::nullopt;
}

bool HostCode::is_altered(std::size_t token) const {
  const auto index = index_.around(token);
  if (!index) return false;
  const bool is_hosts =
      has_host_side_ && !is_device_code(token) && !list_[*index].members && !list_[*index].parent;
  return is_hosts || reach_.levels[*index] == Reachability::Level::none ||
         !repairs_[*index].patches.empty() ||
         (list_[*index].is_function() && !reach_.keeps_body[*index] && !is_device_code(token));
}

bool HostCode::is_device_code(std::size_t token) const {
  const auto index = index_.around(token);
  return index && index_.markers_of(*index).for_device();
}

HostCode::Exclusion HostCode::describe(std::size_t index) const {
  const auto& declaration = list_[index];
  auto token = declaration.name.value_or(declaration.first);
  if (declaration.names.empty() && !declaration.is_special && declaration.parent)
    token = list_[*declaration.parent].name.value_or(token);
  return {Exclusion::Kind::function, code_.spot_of(token), std::string(code_.outline.at(token)),
          std::string(why_host(index))};
}

std::vector<HostCode::Exclusion> HostCode::entry_points() const {
  std::vector<Exclusion> found;
  for (std::size_t i = 0; i < list_.size(); ++i) {
    const auto& function = list_[i];
    if (!why_host(i).empty() && !function.names.empty() && function.body &&
        (function.markers.launches || function.names[0] == "main"))
      found.push_back(describe(i));
  }
  return found;
}

std::optional<HostCode::Exclusion> HostCode::unmarked_kernel() const {
  const auto is_kernel = [](const Declaration& declaration) { return declaration.markers.kernel; };
  if (std::any_of(list_.begin(), list_.end(), is_kernel)) return std::nullopt;
  for (std::size_t i = 0; i < list_.size(); ++i) {
    if (reach_.keeps_body[i] || list_[i].parent || !list_[i].body) continue;
    for (auto token = list_[i].first; token < list_[i].end; ++token) {
      if (is_listed(code_.outline.at(token), "threadIdx blockIdx")) return describe(i);
    }
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
