#include <cmath>
#include <numbers>

#include "differential/cases.hpp"

// The errors that the PTX manual allows. The emulator's own rounding may add one last place.
namespace test::differential {
namespace {

struct Bound {
  double relative = 0;
  double absolute = 0;
};

Bound single_bound(std::string_view opcode, double x) {
  constexpr double last_place = 0x1p-23;
  if (opcode == "sin" || opcode == "cos") {
    const double turns = std::abs(x) / std::numbers::pi / 2;
    return {0, turns <= 1 ? std::exp2(-20.5) : turns <= 50 ? std::exp2(-14.7) : 2};
  }
  if (opcode == "lg2") return x > 0.5 && x < 2 ? Bound{0, 0x1p-22} : Bound{0x1p-22};
  if (opcode == "tanh") return {0x1p-11};
  if (opcode == "rsqrt") return {std::exp2(-22.9)};
  const double places = opcode == "ex2" || opcode == "div" ? 2 : 1;
  return {places * last_place, places * 0x1p-149};
}

Bound bound_of(std::string_view name, Kind kind, double x) {
  const auto opcode = name.substr(0, name.find('.'));
  const bool is_tanh = opcode == "tanh";
  if (kind == Kind::f16 || kind == Kind::f16x2)
    return is_tanh ? Bound{0x1p-11, std::exp2(-10.987)} : Bound{std::exp2(-9.9) + 0x1p-11, 0x1p-24};
  if (kind == Kind::bf16 || kind == Kind::bf16x2)
    return is_tanh ? Bound{0x1p-8, 0x1p-8} : Bound{0x1p-7 + 0x1p-8};
  if (kind == Kind::f64) return {name.ends_with(".ftz.f64") ? 0x1p-19 : 0x1p-51};
  auto bound = single_bound(opcode, x);
  bound.relative += 0x1p-24;
  return bound;
}

}  // namespace

decltype(Answer::is_close) tolerance_of(const Case& instruction) {
  const auto& name = instruction.name;
  if (name.find(".approx") == std::string::npos && !name.starts_with("div.full")) return {};
  return [name, kind = instruction.outputs[0]](std::size_t index, std::uint64_t ours,
                                               std::uint64_t gpus) {
    const auto agree = [&](int shift) {
      const auto [relative, absolute] =
          bound_of(name, kind, number_in(kind, operands(kind, 0)[index] >> shift));
      const double a = number_in(kind, ours >> shift);
      const double b = number_in(kind, gpus >> shift);
      if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
      return std::abs(a - b) <= relative * std::abs(a) + absolute;
    };
    return agree(0) && ((kind != Kind::f16x2 && kind != Kind::bf16x2) || agree(16));
  };
}

}  // namespace test::differential
