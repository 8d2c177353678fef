#include "cukiln/constant.hpp"

#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>

#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

/// A minus sign must not join the token before it.
std::string signed_literal(const std::string& literal) {
  return literal.starts_with('-') ? "(" + literal + ")" : literal;
}

template <class Bits, class Real>
std::string spell_real(Real value, const char* type, const char* suffix) {
  if (!std::isnormal(value) && value != 0) {
    return fmt::format("__builtin_bit_cast({}, {:#x}u{})", type, std::bit_cast<Bits>(value),
                       sizeof(Real) == 8 ? "ll" : "");
  }
  auto digits = fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return signed_literal(digits + suffix);
}

}  // namespace

std::string spell(float value) {
  return spell_real<std::uint32_t>(value, "float", "f");
}

std::string spell(double value) {
  return spell_real<std::uint64_t>(value, "double", "");
}

std::string spell(long long value, const char* suffix) {
  // Without its sign, the least value would need a wider type.
  if (value == (*suffix == '\0' ? INT_MIN : LLONG_MIN))
    return fmt::format("({}{} - 1)", value + 1, suffix);
  return signed_literal(fmt::format("{}{}", value, suffix));
}

std::string spell(unsigned long long value, const char* suffix) {
  return fmt::format("{}u{}", value, suffix);
}

std::string spell(const HostType& type) {
  auto name = name_of(type);
  // Scopes that only the host's compiler and library have.
  for (const std::string_view scope :
       {"{anonymous}::", "(anonymous namespace)::", "::__cxx11", "::__1"}) {
    for (auto at = name.find(scope); at != std::string::npos; at = name.find(scope, at))
      name.erase(at, scope.size());
  }
  return name;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

std::string instance(std::string_view name, std::initializer_list<Constant> arguments) {
  std::string list;
  for (const auto& argument : arguments) list += (list.empty() ? "" : ", ") + argument.text();
  return fmt::format("{}<{}>", name, list);
}

}  // namespace cukiln::inline CUKILN_RELEASE
