#include "tune/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "diagnostics/report.hpp"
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
  result.is_address = data.role == buffer || data.role == tensor_map || data.role == pointer ||
                      (data.role == handle && takes_pointer);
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

std::vector<Argument> arguments_of(const Candidate& candidate, const TuneOptions& options) {
  if (!options.arguments_for) return options.arguments;
  const auto are_alike = [](const Argument& first, const Argument& second) {
    const auto& a = ArgumentAccess::data_of(first);
    const auto& b = ArgumentAccess::data_of(second);
    const auto extent_of = [](const Argument& argument) {
      const auto memory = MemoryAccess::of(ArgumentAccess::memory_of(argument));
      return std::pair(memory.address, memory.bytes);
    };
    if (a.role != b.role || extent_of(first) != extent_of(second)) return false;
    if (a.role == ArgumentData::Role::number) return true;
    if (a.role == ArgumentData::Role::tensor_map)
      return a.type == nullptr || b.type == nullptr || a.type->is_const == b.type->is_const;
    return a.bits == b.bits && (a.data == nullptr || std::memcmp(a.data, b.data, a.bits) == 0);
  };
  auto own = options.arguments_for(candidate);
  const auto [differs, first] = std::mismatch(own.begin(), own.end(), options.arguments.begin(),
                                              options.arguments.end(), are_alike);
  if (differs == own.end() && first == options.arguments.end()) return own;
  fail(code::invalid_argument,
       fmt::format("argument {} differs from that of the first candidate", differs - own.begin()),
       "let them differ only in numbers, and in tensor maps of the same memory");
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
