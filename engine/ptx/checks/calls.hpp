#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/checks/body.hpp"
#include "ptx/checks/edits.hpp"

/// How a function's context reaches those that it calls. It follows from the callee's parameters
/// alone, so it holds across units and for calls through pointers.
namespace cukiln::detail::ptx {

/// The positions of the parameters whose Bounds follow the Context: the first few of 8 bytes.
using BoundedParameters = std::vector<std::size_t>;

/// Nothing for a variadic function, which cannot take a context.
std::optional<BoundedParameters> convention_of(const Function& function);
std::optional<BoundedParameters> convention_of(const Directive& prototype);

/// ".param .align 8 .b8 name[64]".
std::string context_declaration(std::string_view name, std::size_t bounds);

/// Adds an item to a list in parentheses, or makes the list if `list` is empty.
void append_to_list(Edits& edits, std::string_view list, bool has_items, std::string_view item);
void add_context(Edits& edits, const Function& function, std::size_t bounds);
void add_context(Edits& edits, const Directive& prototype);

struct Call {
  const Operand* target = nullptr;
  const Operand* arguments = nullptr;  ///< The list, if there is one.
  const Operand* prototype = nullptr;  ///< For a call through a pointer.
};

Call parts_of_call(const Instruction& call);

/// The functions that a unit can name and that take a context: not the driver's own.
using Callees = std::map<std::string_view, BoundedParameters>;

/// Nothing if the callee takes no context.
std::optional<BoundedParameters> convention_of(const Call& call, const Body& body,
                                               const Callees& callees);

}  // namespace cukiln::detail::ptx
