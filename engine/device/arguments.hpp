#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "cukiln/argument.hpp"
#include "cukiln/diagnostic.hpp"
#include "cukiln/signature.hpp"

/// Checks and converts a launch's arguments, as a C++ call would. Allocates only to report.
namespace cukiln::detail {

/// The private parts of an Argument.
struct ArgumentAccess {
  static const ArgumentData& data_of(const Argument& argument) { return argument.data_; }
  static View<std::byte> memory_of(const Argument& argument) {
    return View<std::byte>(argument.memory_);
  }
};

enum class Fit { exact, converted, wrong_type, out_of_range, drops_const, empty };

inline bool passes(Fit fit) {
  return fit == Fit::exact || fit == Fit::converted;
}

/// The key of the arguments that pass for a parameter with no conversion and no other check.
Key key_of(const Parameter& parameter);
/// The key that takes the likes of an argument which has passed as it is. 0 if keys cannot tell.
Key key_for_likes_of(const Parameter& parameter, const ArgumentData& argument);

/// The usual case, decided in a few instructions. False means only that `fit_argument` must decide.
inline bool passes_as_it_is(Key parameter_key, const ArgumentData& argument, const void* device) {
  return (argument.key | (parameter_key & key_const_bit)) == parameter_key &&
         (argument.owner.identity == nullptr || argument.owner.identity == device);
}

/// If the argument passes and is no struct, `bits` receives it as the parameter's type.
Fit fit_argument(const Parameter& parameter, const ArgumentData& argument, std::uint64_t& bits);

/// Visits each word of an argument that may be an address.
template <class Visit>
void for_each_address(const ArgumentData& argument, const Visit& visit) {
  using enum ArgumentData::Role;
  if (argument.role == pointer || argument.role == handle || argument.role == buffer)
    visit(argument.bits);
  if (argument.role != structure && argument.role != bytes) return;
  for (std::size_t at = 0; at + 8 <= argument.bits; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(argument.data) + at, sizeof word);
    visit(word);
  }
}

/// `which` names the argument.
Diagnostic explain_misfit(const Parameter& parameter, std::string_view which,
                          const ArgumentData& argument, Fit fit);
[[noreturn]] void fail_argument_count(const Signature& signature, std::size_t given);
[[noreturn]] void fail_argument(const Signature& signature, std::size_t index,
                                const ArgumentData& argument, Fit fit);

/// "buffer", "texture", "surface" or "tensor map".
const char* name_object(const ArgumentData& argument);
std::string describe_argument(const ArgumentData& argument);
/// "argument 2 of 'axpy'", counting from 0 as the command does.
std::string name_argument(const Signature& signature, std::size_t index);

}  // namespace cukiln::detail
