#include "tune/arguments.hpp"

#include "diagnostics/codes.hpp"
#include "ptx/symbols.hpp"
#include "types/host_layout.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {

std::span<const std::byte> TypedArgument::bytes() const {
  if (data.data != nullptr) return {static_cast<const std::byte*>(data.data), data.bits};
  return std::as_bytes(std::span(&data.bits, 1)).first(std::min(layout->size, sizeof data.bits));
}

TypedArgument typed(const Argument& argument, const Parameter* parameter) {
  using enum ArgumentData::Role;
  const auto& data = ArgumentAccess::data_of(argument);
  const bool takes_pointer = parameter != nullptr && parameter->type.kind == TypeKind::pointer;
  TypedArgument result{data, ArgumentAccess::memory_of(argument)};
  result.is_address =
      data.role == buffer || data.role == pointer || (data.role == handle && takes_pointer);
  result.read_only =
      result.is_address && (data.type->is_const || (takes_pointer && parameter->read_only));
  const bool has_own_type = data.type != nullptr && !(data.role == handle && takes_pointer);
  result.layout =
      has_own_type ? layout_of(*data.type) : layout_of_bytes(data.role == bytes ? data.bits : 0);
  // Bytes pass for any type, and the host's side has no names. A number is converted later.
  if (parameter == nullptr || (result.is_address ? !takes_pointer : data.data == nullptr))
    return result;
  const auto* declared = result.is_address ? parameter->layout->element : parameter->layout.get();
  if (!is_unseen(without_extents(*declared)) && (result.is_address || declared->size == data.bits))
    result.layout = {parameter->layout, declared};
  return result;
}

std::vector<TypedArgument> typed_arguments(const std::vector<Argument>& arguments,
                                           const Kernel& kernel) {
  std::vector<Parameter> parameters;
  try {
    parameters = kernel.signature().parameters;
  } catch (const Error& error) {
    if (error.code() != code::ambiguous_kernel) throw;
  }
  std::vector<TypedArgument> result;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    result.push_back(typed(arguments[i], i < parameters.size() ? &parameters[i] : nullptr));
  return result;
}

}  // namespace cukiln::detail
