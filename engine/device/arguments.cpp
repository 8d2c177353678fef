#include "device/arguments.hpp"

#include <bit>
#include <cmath>

#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "image/signatures.hpp"
#include "types/difference.hpp"
#include "types/host_layout.hpp"
#include "types/leaves.hpp"
#include "types/narrow_float.hpp"

namespace cukiln::detail {
namespace {

using Role = ArgumentData::Role;

bool is_negative(const ArgumentData& number) {
  return number.type->type.kind == TypeKind::signed_integer && number.bits >> 63 != 0;
}

/// PTX and cubins do not say which of their 8-byte parameters are pointers.
bool may_be_address(Type type) {
  return type.size == 8 && (type.kind == TypeKind::unknown || type.kind == TypeKind::integer);
}

/// Sources that do without <cuda.h> declare a struct of their own. PTX records no alignment.
bool may_be_tensor_map(const Parameter& parameter) {
  const auto alignment = parameter.layout->alignment;
  return parameter.type.size == sizeof(TensorMapBytes) && (alignment == 0 || alignment >= 64);
}

bool integer_fits(Type target, const ArgumentData& number) {
  const auto width = target.kind == TypeKind::boolean ? 1 : 8 * target.size;
  if (is_negative(number)) {
    const bool takes_negative =
        target.kind == TypeKind::signed_integer || target.kind == TypeKind::integer;
    return takes_negative && ~number.bits >> (width - 1) == 0;
  }
  const auto value_bits = width - (target.kind == TypeKind::signed_integer ? 1 : 0);
  return value_bits >= 64 || number.bits >> value_bits == 0;
}

/// In one step, as rounding twice can give another result.
template <class Real>
Real to_real(const ArgumentData& number) {
  const Type type = number.type->type;
  if (type == Type{TypeKind::floating, 4})
    return std::bit_cast<float>(static_cast<std::uint32_t>(number.bits));
  if (type.kind == TypeKind::floating) return static_cast<Real>(std::bit_cast<double>(number.bits));
  return is_negative(number) ? static_cast<Real>(static_cast<std::int64_t>(number.bits))
                             : static_cast<Real>(number.bits);
}

Fit fit_floating(Type target, const ArgumentData& number, std::uint64_t& bits) {
  if (target.size == sizeof(double)) {
    bits = std::bit_cast<std::uint64_t>(to_real<double>(number));
    return Fit::converted;
  }
  const auto narrow = to_real<float>(number);
  bits = std::bit_cast<std::uint32_t>(narrow);
  return std::isinf(narrow) && std::isfinite(to_real<double>(number)) ? Fit::out_of_range
                                                                      : Fit::converted;
}

Fit fit_narrow_float(NarrowFloat format, const ArgumentData& number, std::uint64_t& bits) {
  const auto value = to_real<long double>(number);
  bits = format.encode(value);
  return format.holds(value, bits) ? Fit::converted : Fit::out_of_range;
}

Fit fit_number(const Parameter& parameter, const ArgumentData& number, std::uint64_t& bits) {
  Type target = parameter.type;
  if (target.kind == TypeKind::structure) {
    const auto format = NarrowFloat::named(parameter.layout->format);
    return format ? fit_narrow_float(*format, number, bits) : Fit::wrong_type;
  }
  const Type given = number.type->type;
  if (target.kind == TypeKind::unknown) {  // Without a type there is nothing to convert to.
    if (target.size != given.size || given.size > 8) return Fit::wrong_type;
    target = given;
  }
  auto fit = Fit::wrong_type;
  if (target.kind == TypeKind::floating) {
    if (target.size <= 8) fit = fit_floating(target, number, bits);
  } else if (target.kind == TypeKind::pointer) {
    fit = number.role == Role::handle ? Fit::converted : Fit::wrong_type;
  } else if (given.kind != TypeKind::floating && target.size <= 8) {
    fit = integer_fits(target, number) ? Fit::converted : Fit::out_of_range;
  }
  return fit == Fit::converted && target == given ? Fit::exact : fit;
}

Fit fit_pointer(const Parameter& parameter, const ArgumentData& argument) {
  if (argument.role == Role::buffer && argument.owner.identity == nullptr) return Fit::empty;
  if (parameter.type.kind != TypeKind::pointer)
    return may_be_address(parameter.type) ? Fit::converted : Fit::wrong_type;
  const Type given = argument.type->type;
  const bool is_same_number = given == parameter.pointee && !has_members_or_target(given);
  if (!is_same_number && given.kind != TypeKind::unknown &&
      !layouts_agree(*argument.type, *parameter.layout->element, parameter.layout))
    return Fit::wrong_type;
  // PTX has pointers too, but does not say which are to const.
  if (argument.type->is_const && !parameter.read_only && contains(parameter.type_name, "*"))
    return Fit::drops_const;
  return parameter.pointee == given && parameter.read_only == argument.type->is_const
             ? Fit::exact
             : Fit::converted;
}

Fit fit_structure(const Parameter& parameter, const ArgumentData& argument) {
  const auto kind = parameter.type.kind;
  // A class may stand for a number only if it is one: __half and __int128 are.
  const bool is_comparable =
      kind == TypeKind::structure || kind == TypeKind::unknown || parameter.type.size > 8;
  return is_comparable && argument.bits == parameter.type.size &&
                 layouts_agree(*argument.type, *parameter.layout, parameter.layout)
             ? Fit::exact
             : Fit::wrong_type;
}

/// Empty if the names of the types say it all.
std::string first_member_that_differs(const Parameter& parameter, const ArgumentData& argument) {
  const bool is_address = argument.role == Role::buffer || argument.role == Role::pointer;
  const auto* wanted = is_address ? parameter.layout->element : parameter.layout.get();
  if (wanted == nullptr || !(is_address || argument.role == Role::structure)) return {};
  return first_difference(*layout_of(*argument.type), *wanted).value_or(Difference{}).detail;
}

std::string describe_parameter(const Parameter& parameter) {
  auto name = fmt::format("'{}'", parameter.type_name);
  if (parameter.type.kind == TypeKind::structure || parameter.type.kind == TypeKind::unknown) {
    return fmt::format("{} ({})", name, counted(parameter.type.size, "byte"));
  }
  if (parameter.pointee.kind != TypeKind::structure) return name;
  return fmt::format("{} ({} each)", name, counted(parameter.pointee.size, "byte"));
}

const char* argument_fix(const Parameter& parameter, const ArgumentData& argument, Fit fit) {
  const bool is_address = argument.role == Role::buffer || argument.role == Role::pointer;
  if (fit == Fit::out_of_range) return "pass a value in range, or widen the parameter";
  if (argument.role == Role::tensor_map)
    return "declare the parameter `const __grid_constant__ CUtensorMap`";
  if (argument.role == Role::surface && parameter.texture)
    return "the kernel samples it, so pass the Texture";
  if (fit == Fit::drops_const)
    return "declare the parameter const, or pass memory that may be written";
  if (parameter.type.kind == TypeKind::pointer) {
    return is_address
               ? "make the element types agree, or pass view.as<std::byte>() to skip the check"
               : "pass a Buffer, a View, a device pointer or nullptr";
  }
  if (parameter.type.kind == TypeKind::unknown)
    return "this code has no types, so pass a value of exactly that size";
  if (is_narrow_float(*parameter.layout)) return "pass that type, or a number to be converted";
  if (parameter.type.kind == TypeKind::structure)
    return "pass a struct with the same members on both sides";
  return is_address ? "check the order of the arguments"
                    : "convert it explicitly, if that is what you mean";
}

}  // namespace

Key key_of(const Parameter& parameter) {
  constexpr auto matches_nothing = ~Key{0};
  const bool is_pointer = parameter.type.kind == TypeKind::pointer;
  const auto type = is_pointer ? parameter.pointee : parameter.type;
  if (parameter.texture || has_members_or_target(type)) return matches_nothing;
  return key_of(type, is_pointer, is_pointer && parameter.read_only);
}

Key key_for_likes_of(const Parameter& parameter, const ArgumentData& argument) {
  if (parameter.texture || (argument.key & key_digest_bit) == 0) return 0;
  return argument.key | (parameter.read_only ? key_const_bit : 0);
}

Fit fit_argument(const Parameter& parameter, const ArgumentData& argument, std::uint64_t& bits) {
  const Type target = parameter.type;
  bits = argument.bits;
  switch (argument.role) {
    case Role::number:
    case Role::handle: return fit_number(parameter, argument, bits);
    case Role::pointer:
    case Role::buffer: return fit_pointer(parameter, argument);
    case Role::tensor_map:
      if (argument.data == nullptr) return Fit::empty;
      return may_be_tensor_map(parameter) ? Fit::exact : Fit::wrong_type;
    case Role::surface:
      if (parameter.texture) return Fit::wrong_type;
      [[fallthrough]];
    case Role::texture:
      if (argument.bits == 0) return Fit::empty;
      return may_be_address(target) || target == Type{TypeKind::unsigned_integer, 8}
                 ? Fit::exact
                 : Fit::wrong_type;
    case Role::structure: return fit_structure(parameter, argument);
    case Role::bytes: break;
  }
  return argument.bits == target.size ? Fit::exact : Fit::wrong_type;
}

const char* name_object(const ArgumentData& argument) {
  if (argument.role == Role::texture) return "texture";
  if (argument.role == Role::surface) return "surface";
  return argument.role == Role::tensor_map ? "tensor map" : "buffer";
}

std::string describe_argument(const ArgumentData& argument) {
  if (argument.role == Role::texture || argument.role == Role::surface ||
      argument.role == Role::tensor_map)
    return fmt::format("a {}", name_object(argument));
  if (argument.type == nullptr) return counted(argument.bits, "byte");
  const auto name = name_of(*argument.type);
  const auto type = argument.type->type;
  if (argument.data != nullptr)
    return fmt::format("a '{}' ({})", name, counted(argument.bits, "byte"));
  if (argument.role == Role::buffer || argument.role == Role::pointer) {
    return fmt::format(
        "a {} '{}'{}", argument.role == Role::buffer ? "buffer of" : "pointer to", name,
        type.kind == TypeKind::structure ? fmt::format(" ({} each)", counted(type.size, "byte"))
                                         : "");
  }
  if (type == Type{TypeKind::floating, 4})
    return fmt::format("the {} {}", name, to_real<float>(argument));
  if (type.kind == TypeKind::floating)
    return fmt::format("the {} {}", name, to_real<double>(argument));
  return is_negative(argument)
             ? fmt::format("the {} {}", name, static_cast<std::int64_t>(argument.bits))
             : fmt::format("the {} {}", name, argument.bits);
}

std::string name_argument(const Signature& signature, std::size_t index) {
  return fmt::format("argument {} of '{}'", index, signature.name);
}

void fail_argument_count(const Signature& signature, std::size_t given) {
  fail(code::invalid_argument,
       fmt::format("'{}' takes {}, but got {}", to_string(signature),
                   counted(signature.parameters.size(), "argument"), given),
       "pass one argument for each parameter");
}

Diagnostic explain_misfit(const Parameter& parameter, std::string_view which,
                          const ArgumentData& argument, Fit fit) {
  Diagnostic result{.code = code::invalid_argument};
  if (fit == Fit::empty) {
    result.code = code::invalid_handle;
    result.message =
        fmt::format("{} is a null {}: it was never made, or was destroyed or moved from", which,
                    name_object(argument));
    result.fix = argument.role == Role::buffer    ? "pass one from an Engine, or nullptr for none"
                 : argument.role == Role::surface ? "pass one from Texture::surface"
                 : argument.role == Role::texture ? "pass one from Engine::texture"
                                                  : "pass one from Engine::tensor_map";
  } else {
    result.message =
        fmt::format("{} is {}, {} {}", which, describe_argument(argument),
                    fit == Fit::out_of_range ? "which does not fit in" : "but the kernel takes",
                    describe_parameter(parameter));
    if (const auto detail = first_member_that_differs(parameter, argument); !detail.empty())
      result.message += ": " + detail;
    result.fix = argument_fix(parameter, argument, fit);
  }
  return result;
}

void fail_argument(const Signature& signature, std::size_t index, const ArgumentData& argument,
                   Fit fit) {
  auto result =
      explain_misfit(signature.parameters[index], name_argument(signature, index), argument, fit);
  result.notes = {fmt::format("the kernel is {}; arguments count from 0", to_string(signature))};
  fail(std::move(result));
}

}  // namespace cukiln::detail
