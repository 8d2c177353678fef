// The part of HostCode that answers the compiler's errors. Each answer follows from the kind of
// declaration that an error is in, and from where in it.
#include <algorithm>
#include <utility>

#include "compile/adapt/host_code.hpp"
#include "compile/adapt/library_tables.hpp"
#include "compile/messages/subjects.hpp"

namespace cukiln::detail {

bool HostCode::is_about_host(const PlacedError& error) const {
  if (cause_of(error) || error.message.is(MessageKind::host_runtime)) return true;
  // The compiler misreads a declaration that has an unknown type, and may blame any part of it.
  if (const auto index = error.tokens.empty() ? std::nullopt : index_.around(error.tokens[0])) {
    const auto& declaration = list_[*index];
    const auto end = declaration.body.value_or(declaration.members.value_or(declaration.end));
    for (auto i = declaration.first; i < end && error.tokens[0] < end; ++i) {
      const auto word = code_.outline.at(i);
      if (absent_.contains(word) &&
          (refused_.contains(word) || device_alternative(word) != nullptr))
        return true;
      if (code_.outline.at(i - 2) == "std" && code_.outline.at(i - 1) == "::" &&
          device_alternative(word) != nullptr)
        return true;
    }
  }
  const auto missing = missing_name_of(error.message, program_.sources());
  return missing &&
         (is_listed(missing->scope, "std thrust") || missing->name == "thrust" ||
          device_alternative(missing->name) != nullptr || missing->name.starts_with("cuda"));
}

std::vector<std::string> HostCode::repair(const std::vector<PlacedError>& errors) {
  for (const auto& error : errors) {
    const auto missing = missing_name_of(error.message, program_.sources());
    if (!missing || (!index_.named(missing->name).empty() && missing->scope.empty())) continue;
    if (const auto word = code_.outline.words.find(missing->name);
        word != code_.outline.words.end())
      absent_.insert(*word);
  }
  std::vector<std::string> changes;
  std::set<std::size_t> done;
  Words changed_names;
  bool derailed = false;  // After a syntax error, sound declarations are skipped or misread.
  for (const auto& error : errors) {
    const bool is_hosts = is_about_host(error);
    const bool is_false_assertion =
        error.message.is(MessageKind::failed_assertion) && !error.message.mentions("__host_only");
    if ((derailed && !is_hosts) || is_false_assertion) continue;
    derailed = derailed || error.message.is(MessageKind::syntax_error);
    for (const auto token : error.tokens) {
      const auto index = index_.around(token);
      if (!index) continue;
      const auto& declaration = list_[*index];
      const auto first = code_.outline.code.begin() + declaration.first;
      const auto follows = [&changed_names](const SourceToken& word) {
        return changed_names.contains(word.text);
      };
      const bool in_body = declaration.body && token >= *declaration.body;
      // One change at a time, as it may end the other errors here and in what depends on it.
      if (repairs_[*index].is_left_out ||
          (done.contains(*index) && !(in_body && is_hosts && !repairs_[*index].loses_body)) ||
          (declaration.parent && repairs_[*declaration.parent].is_left_out) ||
          (!is_hosts && !declaration.members &&
           std::any_of(first, first + (declaration.end - declaration.first), follows)))
        break;
      const auto change = repair(*index, {error, token, is_hosts});
      if (change.empty()) continue;
      done.insert(*index);
      if (!in_body) changed_names.insert(declaration.names.begin(), declaration.names.end());
      const auto place = program_.place(code_.spot_of(token));
      changes.push_back(fmt::format("{}:{}: '{}' {} ({})", place.file, place.line,
                                    describe(*index).name, change, error.message.text));
      break;
    }
  }
  if (!changes.empty()) decide();
  return changes;
}

HostCode::Exclusion HostCode::failure(std::size_t index, const Fault& fault) const {
  auto exclusion = describe(index);
  if (auto earlier = cause_of(fault.error)) {
    if (earlier->kind == Exclusion::Kind::failure) earlier->name = exclusion.name;
    return *earlier;
  }
  exclusion.kind = Exclusion::Kind::failure;
  exclusion.error = fault.error.message;
  return exclusion;
}

StandIns HostCode::stand_ins(std::size_t index, const Fault& fault) {
  return {code_, index_, absent_, [this, cause = failure(index, fault)](const std::string& key) {
            const auto number = numbers_.try_emplace(key, numbers_.size()).first->second;
            causes_.try_emplace(number, cause);
            return number;
          }};
}

std::string_view HostCode::repair(std::size_t index, const Fault& fault) {
  const auto& declaration = list_[index];
  const auto markers = index_.markers_of(index);
  if (fault.error.message.is(MessageKind::dynamic_initializer) && make_constexpr(index))
    return "is made of constants that become constexpr";
  // Without a host side, a mistake is told at once.
  if (markers.device_only() || (!fault.is_hosts && !has_host_side_) ||
      reach_.levels[index] == Reachability::Level::none)
    return {};
  const bool is_missing = missing_name_of(fault.error.message, program_.sources()).has_value();
  if (declaration.markers.device && !fault.is_hosts && !is_missing) return {};
  if (declaration.is_function()) return repair_function(index, fault);

  const auto word = code_.outline.at(declaration.heading);
  const bool is_using = word == "using" && !declaration.value;
  const bool applies_to_host = declaration.is_specialization &&
                               stand_ins(index, fault).specializes_for_host_class(declaration);
  const bool declares_nothing = declaration.kind == Declaration::Kind::assertion ||
                                declaration.is_instantiation || declaration.is_friend ||
                                (is_using && !declaration.parent);
  const bool is_unreachable = reach_.levels[index] == Reachability::Level::checked &&
                              !declaration.parent &&
                              (declaration.is_specialization || declaration.names.empty());
  if (declares_nothing ? fault.is_hosts || is_missing : applies_to_host || is_unreachable) {
    repairs_[index].is_left_out = true;
    return "is left out";
  }
  if (declares_nothing) return {};
  if (declaration.parent) return repair_member(index, fault);
  if (declaration.names.empty()) return {};
  if (declaration.has_declarators && declaration.members &&
      declaration.name < declaration.members &&
      fault.token > code_.outline.partners[*declaration.members] && !declaration.is_typedef) {
    // The class stays, and the variables after it go.
    std::string text = ";";
    for (const auto name : std::span(declaration.names).subspan(1)) {
      text += tombstone(name, list_.size() + code_.outline.code.size() + refused_.size());
      refused_.try_emplace(name, failure(index, fault)).first->second.name = name;
    }
    const TokenRange declarators{code_.outline.partners[*declaration.members] + 1, declaration.end};
    if (declaration.kind == Declaration::Kind::type && repairs_[index].patches.empty() &&
        patch(index, {{declarators, text}}))
      return "loses its variables";
  }
  const bool has_own_type = declaration.kind == Declaration::Kind::variable &&
                            declaration.names.size() == 1 && !declaration.is_const &&
                            !declaration.is_constexpr && !declaration.deduces_type &&
                            !declaration.is_template && declaration.owner.empty();
  if (has_own_type && declaration.value && fault.token > *declaration.value &&
      lost_values_.try_emplace(index, failure(index, fault)).second) {
    patch(index, {{{*declaration.value, declaration.end - 1}, ""}});
    return "loses its initializer";
  }
  refuse_names(index, failure(index, fault));
  return "is refused to device code";
}

/// GCC folds `const float b = 2 * a` where `a` is merely const, and NVRTC does not.
bool HostCode::make_constexpr(std::size_t index) {
  bool changed = false;
  for (std::vector pending{index}; !pending.empty();) {
    const auto current = pending.back();
    pending.pop_back();
    const auto& variable = list_[current];
    if (variable.kind != Declaration::Kind::variable || !variable.value ||
        repairs_[current].becomes_constexpr)
      continue;
    const bool is_constant = variable.is_const && !variable.is_constexpr && !variable.is_extern &&
                             (!variable.parent || variable.is_static);
    if (is_constant && (current != index || variable.parent)) {
      changed = repairs_[current].becomes_constexpr = true;
    } else if (current != index) {
      continue;
    }
    for (auto i = *variable.value; i < variable.end; ++i) {
      for (const auto other : index_.named(code_.outline.at(i))) {
        if (other < current) pending.push_back(other);
      }
    }
  }
  return changed;
}

std::string_view HostCode::repair_member(std::size_t index, const Fault& fault) {
  if (repairs_[index].patches.empty() &&
      patch(index, stand_ins(index, fault).for_member(list_[index], fault.token)))
    return "gets a stand-in";
  const auto parent = list_[index].parent.value_or(0);
  return repair(parent, {fault.error, list_[parent].first, fault.is_hosts}).empty()
             ? ""
             : "takes its class with it";
}

std::string_view HostCode::repair_function(std::size_t index, const Fault& fault) {
  const auto& function = list_[index];
  auto& repair = repairs_[index];
  const auto lose_body = [&] {
    failed_bodies_.try_emplace(index, failure(index, fault));
    return !std::exchange(repair.loses_body, true);
  };
  const auto name = code_.outline.at(function.name.value_or(0));
  const bool is_needed = reach_.levels[index] == Reachability::Level::needed;
  // Without its body, such a function would be missed by SFINAE and not by an error.
  const bool is_evaluated = (function.is_constexpr || function.deduces_type) && is_needed &&
                            (function.is_special || reach_.needed_words.contains(name));
  if (function.body && fault.token >= *function.body && reach_.keeps_body[index]) {
    if ((function.markers.device || function.is_constexpr) &&
        (fault.is_hosts || function.markers.device) &&
        patch(index, stand_ins(index, fault).for_statement(function, fault.token)))
      return "loses a statement";
    if (!is_evaluated) return lose_body() ? "loses its body" : "";
    if (function.is_constexpr || function.markers.device) return {};
  } else if (!function.parent) {
    const auto is_declared_apart = !function.owner.empty() && !function.is_specialization;
    if (!is_needed || is_declared_apart || function.is_instantiation ||
        (function.is_specialization &&
         stand_ins(index, fault).specializes_for_host_class(function))) {
      lose_body();
      repair.is_left_out = true;
      return "is left out";
    }
    if (function.is_specialization) return {};
  }
  for (auto& count = heading_repairs_[index]; count < 2;) {
    if (!patch(index, stand_ins(index, fault).for_heading(function, count++ == 1))) continue;
    lose_body();
    return "gets stand-ins in its declaration";
  }
  return function.parent ? repair_member(index, fault) : "";
}

}  // namespace cukiln::detail
