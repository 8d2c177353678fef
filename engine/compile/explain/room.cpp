#include "compile/explain/room.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "compile/messages/message_kind.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "ptx/symbols.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t most_users_named = 3;

struct RoomUser {
  std::string name;
  std::string description;
  std::uint64_t bytes;
};

std::string plain_name_of(std::string_view symbol) {
  return split_function(demangle(symbol)).name;
}

std::set<std::string> reached_from(const std::string& kernel,
                                   const std::vector<ptx::Module>& modules) {
  std::multimap<std::string, std::string> uses;
  std::vector<std::string> pending;
  for (const auto& module : modules) {
    for (const auto& symbol : ptx::symbols_of(module)) {
      if (plain_name_of(symbol.name) == kernel) pending.push_back(symbol.name);
      if (!symbol.uses) continue;
      for (const auto& use : *symbol.uses) uses.emplace(symbol.name, use.name);
    }
  }
  std::set<std::string> reached;
  while (!pending.empty()) {
    const auto name = std::move(pending.back());
    pending.pop_back();
    if (!reached.insert(name).second) continue;
    for (auto [use, end] = uses.equal_range(name); use != end; ++use)
      pending.push_back(use->second);
  }
  return reached;
}

std::vector<RoomUser> users_of(std::string_view space, const std::string& kernel,
                               const std::vector<ptx::Module>& modules) {
  const auto reached = reached_from(kernel, modules);
  const auto counts = [&](std::string_view symbol) {
    return space == ".const" || reached.contains(std::string(symbol));
  };
  std::vector<RoomUser> users;
  const auto add = [&](const ptx::Variable& variable, std::string_view function) {
    if (variable.space != space || variable.linkage == ptx::Linkage::external) return;
    const auto name = demangle(variable.name);
    users.push_back({name,
                     name.starts_with("__local_depot")
                         ? fmt::format("the arrays of '{}'", plain_name_of(function))
                         : fmt::format("'{}'", name),
                     variable.size()});
  };
  for (const auto& module : modules) {
    for (const auto& variable : module.variables) {
      if (counts(variable.name)) add(variable, "");
    }
    for (const auto& function : module.functions) {
      if (!counts(function.name)) continue;
      for (std::size_t i = 0;
           space == ".param" && function.is_kernel && i < function.parameters.size(); ++i)
        users.push_back({kernel, fmt::format("parameter {}", i), function.parameters[i].size()});
      for (const auto& statement : function.body) {
        const auto* variable = std::get_if<ptx::Variable>(&statement);
        if (variable != nullptr && space != ".param") add(*variable, function.name);
      }
    }
  }
  return users;
}

}  // namespace

std::string note_users_of_room(const std::vector<std::string_view>& units, Diagnostic& diagnostic) {
  const auto& said = diagnostic.message;
  const std::string_view space = is_kind(said, MessageKind::too_much_constant_data) ? ".const"
                                 : is_kind(said, MessageKind::too_much_shared_data) ? ".shared"
                                 : is_kind(said, MessageKind::too_much_local_data)  ? ".local"
                                 : is_kind(said, MessageKind::too_many_parameters)  ? ".param"
                                                                                    : "";
  if (space.empty()) return {};
  std::vector<ptx::Module> modules;
  try {
    for (const auto text : units) {
      if (!text.empty()) modules.push_back(ptx::parse("", std::string(text)));
    }
  } catch (const Error&) {  // The error in hand matters more.
    return {};
  }
  auto users = users_of(space, plain_name_of(subject_of(said, MessageKind::about_symbol)), modules);
  std::stable_sort(users.begin(), users.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
  for (std::size_t i = 0; i < std::min(users.size(), most_users_named); ++i) {
    diagnostic.notes.push_back(fmt::format("the {} is {}, with {}", i == 0 ? "largest" : "next",
                                           users[i].description, counted(users[i].bytes, "byte")));
  }
  return users.empty() ? "" : users.front().name;
}

}  // namespace cukiln::detail
