#include "compile/adapt/reachability.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

using DeclarationKind = Declaration::Kind;

/// The language and the standard library call these without the user naming them.
constexpr auto implicit_names =
    "begin end get swap size data empty type value value_type difference_type pointer reference "
    "iterator_category element_type";

class ReachFinder {
 public:
  ReachFinder(const Preprocessed& code, const DeclarationIndex& index,
              const std::vector<Repair>& repairs, const Roots& roots)
      : code_(code),
        outline_(code.outline),
        list_(code.declarations),
        index_(index),
        repairs_(repairs),
        roots_(roots),
        helpers_(roots.helpers),
        reach_{std::vector(list_.size(), Reachability::Level::none),
               std::vector<bool>(list_.size()),
               {}} {}

  Reachability run() && {
    for (std::size_t i = 0; i < list_.size(); ++i) {
      if (!list_[i].owner.empty()) waiting_.emplace(list_[i].owner, i);
      for (const auto name : gates_of(list_[i])) waiting_.emplace(name, i);
    }
    for (const auto name : set_of("begin end get swap")) use(name, true);
    search(Reachability::Level::needed, roots_.needed);
    reach_.needed_words = used_;
    search(Reachability::Level::checked, roots_.guessed);
    return std::move(reach_);
  }

 private:
  void search(Reachability::Level level, const Words& words) {
    level_ = level;
    for (const auto word : words) {
      if (!index_.names_kernel(word)) use(word, true);
    }
    for (auto i = list_.size(); i-- > 0;) pending_.push_back(i);
    while (!pending_.empty()) {
      const auto i = pending_.back();
      pending_.pop_back();
      visit(i);
    }
  }

  void visit(std::size_t i) {
    const auto& declaration = list_[i];
    if (reach_.levels[i] == Reachability::Level::none) {
      if (!stays(i)) return;
      reach_.levels[i] = level_;
      use_tokens(i, {declaration.first, declaration.body.value_or(declaration.end)}, false);
      const auto& members = index_.members_of(i);
      pending_.insert(pending_.end(), members.begin(), members.end());
    }
    if (!declaration.body || reach_.keeps_body[i] || !needs_body(i)) return;
    reach_.keeps_body[i] = true;
    use_tokens(i, {*declaration.body, declaration.end}, is_helper(i));
  }

  void use_tokens(std::size_t owner, TokenRange range, bool in_helper) {
    const auto& declaration = list_[owner];
    const auto& patches = repairs_[owner].patches;
    for (auto i = range.first; i < range.end; ++i) {
      if (i == declaration.members && declaration.kind == DeclarationKind::type)
        i = outline_.partners[i];
      const auto is_patched = [i](const Patch& patch) {
        return patch.range.first <= i && i < patch.range.end;
      };
      const bool declares =
          i == declaration.name && !declaration.is_specialization &&
          (declaration.kind != DeclarationKind::alias || outline_.at(i - 1) != "::");
      if (!outline_.code[i].is_word() || (declares && declaration.kind != DeclarationKind::type) ||
          std::any_of(patches.begin(), patches.end(), is_patched))
        continue;
      use(outline_.at(i), outline_.at(i - 1) != "." || outline_.at(i - 2) == ".");
      if (in_helper && helpers_.insert(outline_.at(i)).second) wake(outline_.at(i));
    }
  }

  /// After a '.', a word can name only a member.
  void use(std::string_view word, bool is_free) {
    const bool is_new = used_.insert(word).second;
    if ((is_free && free_.insert(word).second) || is_new) wake(word);
  }

  void wake(std::string_view word) {
    const auto named = index_.named(word);
    pending_.insert(pending_.end(), named.begin(), named.end());
    for (auto [entry, end] = waiting_.equal_range(word); entry != end; ++entry)
      pending_.push_back(entry->second);
  }

  bool stays(std::size_t i) const {
    const auto& declaration = list_[i];
    if (repairs_[i].is_left_out) return false;
    if (declaration.parent)
      return reach_.levels[*declaration.parent] != Reachability::Level::none && member_stays(i);
    const auto markers = index_.markers_of(i);
    const auto& names = declaration.names;
    const bool is_checking = level_ == Reachability::Level::checked;
    if (declaration.is_instantiation && declaration.is_function())
      return markers.kernel || (is_checking && markers.device);
    if (markers.device_only() || (is_checking && has_device_code(i))) return true;
    // An unknown word before it may be a misspelt __global__.
    if (is_checking && roots_.all_helpers && !declaration.is_plain) return true;
    if (index_.names_class(declaration.owner)) {
      return free_.contains(declaration.owner) && member_stays(i) &&
             (!declaration.is_function() || declaration.is_specialization || needs_body(i));
    }
    if (declaration.is_function() && !declaration.owner.empty() && !declaration.is_specialization &&
        !needs_body(i))
      return false;  // It is declared in its namespace.
    if (declaration.kind == DeclarationKind::assertion) return is_checking;
    const auto gates = gates_of(declaration);
    const auto is_used = [this](std::string_view name) { return free_.contains(name); };
    if (!std::all_of(gates.begin(), gates.end(), is_used)) {
      // An operand may convert to the class of an operator's parameter.
      return is_checking && declaration.is_special &&
             std::all_of(gates.begin(), gates.end(), [&](std::string_view name) {
               return is_used(name) || index_.has_converting_constructor(name);
             });
    }
    return names.empty() || std::any_of(names.begin(), names.end(), is_used) ||
           (is_checking && (roots_.keep_unused || specializes_library(declaration)));
  }

  bool member_stays(std::size_t i) const {
    const auto& member = list_[i];
    const bool is_data =
        member.kind == DeclarationKind::variable && member.parent && !member.is_static;
    const bool is_using =
        member.kind == DeclarationKind::alias && !member.value && !member.is_typedef;
    return is_data || is_using || member.has_declarators || member.names.empty() ||
           member.is_virtual || roots_.keep_unused || index_.markers_of(i).for_device() ||
           (member.is_function() && may_override(member)) ||
           std::any_of(member.names.begin(), member.names.end(), [this](std::string_view name) {
             return used_.contains(name) || code_.library_members.contains(name) ||
                    is_listed(name, implicit_names);
           });
  }

  bool may_override(const Declaration& function) const {
    const auto others = index_.named(function.names[0]);
    return std::any_of(others.begin(), others.end(),
                       [this](std::size_t other) { return list_[other].is_virtual; });
  }

  bool has_device_code(std::size_t i) const {
    const auto& members = index_.members_of(i);
    return index_.markers_of(i).for_device() ||
           std::any_of(members.begin(), members.end(),
                       [this](std::size_t member) { return has_device_code(member); });
  }

  bool specializes_library(const Declaration& declaration) const {
    if (!declaration.is_specialization || declaration.names.empty()) return false;
    const auto others = index_.named(declaration.names[0]);
    return std::all_of(others.begin(), others.end(),
                       [this](std::size_t other) { return list_[other].is_specialization; });
  }

  bool is_helper(std::size_t i) const {
    return !index_.markers_of(i).for_device() && !list_[i].is_constexpr && !list_[i].deduces_type;
  }

  bool needs_body(std::size_t i) const {
    const auto& function = list_[i];
    if (!function.body || repairs_[i].loses_body) return false;
    const auto markers = index_.markers_of(i);
    if (markers.for_device() || function.is_constexpr) return true;
    // Its type comes from its body. An empty constructor lets its class be __shared__.
    if (function.deduces_type || (function.is_special && *function.body + 2 == function.end))
      return true;
    if (!why_host_function(code_, function, markers, roots_.keep_unused).empty()) return false;
    const auto name = outline_.at(function.name.value_or(function.end));
    return helpers_.contains(name) || roots_.keep_unused ||
           (roots_.all_helpers && (function.is_special || used_.contains(name)));
  }

  /// The classes that must be known to device code for a specialization or an operator to apply.
  std::vector<std::string_view> gates_of(const Declaration& declaration) const {
    if (declaration.parent || !declaration.name) return {};
    std::vector<TokenRange> types;
    const auto open = *declaration.name + 1;
    if (declaration.is_specialization && outline_.at(open) == "<") {
      types = outline_.split(open, outline_.after_group(open) - 1);
    } else if (declaration.is_special && declaration.parameters && declaration.owner.empty()) {
      types = outline_.split(*declaration.parameters, outline_.partners[*declaration.parameters]);
    }
    std::vector<std::string_view> gates;
    for (const auto type : types) {
      const auto name = type_name_in(outline_, type);
      if (!name || !index_.names_class(outline_.at(*name)) ||
          is_listed(outline_.at(outline_.after_group(*name + 1)), "( {") ||
          is_listed(outline_.at(*name + 1), "( {"))
        continue;
      const auto header = outline_.code.begin();
      if (std::none_of(header + declaration.first, header + declaration.heading,
                       [&](const SourceToken& token) { return token.text == outline_.at(*name); }))
        gates.push_back(outline_.at(*name));
    }
    return gates;
  }

  const Preprocessed& code_;
  const Outline& outline_;
  const std::vector<Declaration>& list_;
  const DeclarationIndex& index_;
  const std::vector<Repair>& repairs_;
  const Roots& roots_;
  Words helpers_;
  Words used_;
  Words free_;
  std::multimap<std::string_view, std::size_t> waiting_;
  std::vector<std::size_t> pending_;
  Reachability::Level level_ = Reachability::Level::needed;
  Reachability reach_;
};

}  // namespace

DeclarationIndex::DeclarationIndex(const Preprocessed& code)
    : code_(code), members_(code.declarations.size()) {
  const auto& list = code.declarations;
  // By class or namespace, and name.
  std::map<std::pair<std::string_view, std::string_view>, Markers> prototypes;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto& declaration = list[i];
    if (declaration.parent) members_[*declaration.parent].push_back(i);
    for (const auto name : declaration.names) by_name_[name].push_back(i);
    auto& markers = markers_.emplace_back(declaration.markers);
    if (!declaration.name || !declaration.is_function()) continue;
    const auto name = code.outline.at(*declaration.name);
    if (declaration.is_special) by_name_[name].push_back(i);
    const auto type = declaration.parent ? list[*declaration.parent].name : std::nullopt;
    const auto owner = type                             ? code.outline.at(*type)
                       : names_class(declaration.owner) ? declaration.owner
                                                        : "";
    auto& prototype = prototypes[{owner, name}];
    if (markers.for_device()) {
      if ((!declaration.body || declaration.is_template) && !markers.kernel) prototype |= markers;
    } else if (!declaration.parent && !markers.host && !markers.launches && prototype.device) {
      markers.device = markers.host = true;  // It may as well be an overload for the host.
    }
    if (declaration.is_instantiation) markers.kernel |= names_kernel(name) && !markers.device;
  }
}

std::span<const std::size_t> DeclarationIndex::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const std::size_t>() : found->second;
}

std::optional<std::size_t> DeclarationIndex::around(std::size_t token) const {
  const auto& list = code_.declarations;
  const auto next = std::partition_point(
      list.begin(), list.end(), [token](const Declaration& other) { return other.first <= token; });
  if (next == list.begin()) return std::nullopt;
  std::optional<std::size_t> found = next - list.begin() - 1;
  while (found && list[*found].end <= token) found = list[*found].parent;
  return found;
}

bool DeclarationIndex::names_kernel(std::string_view name) const {
  const auto all = named(name);
  return std::any_of(all.begin(), all.end(),
                     [this](std::size_t i) { return code_.declarations[i].markers.kernel; });
}

bool DeclarationIndex::names_class(std::string_view name) const {
  const auto all = named(name);
  return !all.empty() && std::all_of(all.begin(), all.end(), [&](std::size_t i) {
    const auto& declaration = code_.declarations[i];
    return declaration.is_special ||
           (declaration.kind == DeclarationKind::type && declaration.names[0] == name &&
            (!declaration.has_declarators || declaration.name < declaration.members));
  });
}

bool DeclarationIndex::has_converting_constructor(std::string_view name) const {
  const auto& outline = code_.outline;
  const auto converts = [&](std::size_t i) {
    const auto& member = code_.declarations[i];
    if (member.kind == DeclarationKind::alias) return !member.value && !member.is_typedef;
    if (!member.is_special || member.is_explicit || !member.parameters ||
        outline.at(*member.parameters - 1) != name)
      return false;
    const auto parameters = outline.split(*member.parameters, outline.partners[*member.parameters]);
    if (parameters.empty()) return false;
    const auto type = type_name_in(outline, parameters[0]);
    return !type || outline.at(*type) != name;
  };
  const auto all = named(name);
  return std::any_of(all.begin(), all.end(), [&](std::size_t type) {
    return std::any_of(members_[type].begin(), members_[type].end(), converts);
  });
}

Reachability find_reach(const Preprocessed& code, const DeclarationIndex& index,
                        const std::vector<Repair>& repairs, const Roots& roots) {
  return ReachFinder(code, index, repairs, roots).run();
}

std::string_view why_host_function(const Preprocessed& code, const Declaration& function,
                                   Markers markers, bool keep_unused) {
  if (markers.for_device() || !function.is_function() || !function.name) return {};
  if (!function.parent && code.outline.at(*function.name) == "main")
    return "is the host's entry point";
  if (markers.launches && !keep_unused) return "launches a kernel and is not __device__";
  return markers.host && !function.is_constexpr ? "is declared __host__" : "";
}

std::optional<std::size_t> type_name_in(const Outline& outline, TokenRange range) {
  auto i = outline.after_attributes(range.first);
  while (is_specifier(outline.at(i)) || is_listed(outline.at(i), "struct class union enum ::") ||
         outline.at(i).starts_with('"'))
    i = outline.after_attributes(i + 1);
  while (i < range.end && outline.code[i].is_word()) {
    const auto next = outline.at(i + 1) == "<" ? outline.after_group(i + 1) : i + 1;
    if (outline.at(next) != "::") return i;
    i = next + 1;
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
