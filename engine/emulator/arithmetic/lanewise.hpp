#pragma once

#include <utility>

#include "emulator/arithmetic/forms.hpp"
#include "emulator/schedule/warp.hpp"

/// Makes a form out of a lambda. Its parameters are the instruction's inputs, after an optional
/// Mode, and it returns the output, or a pair of them.
namespace cukiln::detail::emulator {

template <class Operation, class Result, class... Inputs>
struct Lanewise {
  static constexpr bool has_two_outputs = requires(Result both) { both.second; };

  [[gnu::always_inline]] static Result apply(Mode mode, Inputs... inputs) {
    if constexpr (std::is_invocable_v<Operation, Mode, Inputs...>) {
      return Operation()(mode, inputs...);
    } else {
      return Operation()(inputs...);
    }
  }

  template <std::size_t... index>
  static void run(Warp& warp, const Instruction& self, Lanes lanes) {
    const Mode mode = self.mode;
    const U64* const inputs[] = {warp.input(self, index).data()...};
    U64* const first = warp.output(self, 0).data();
    [[maybe_unused]] U64* const second = warp.output(self, has_two_outputs ? 1 : 0).data();
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = first_of(lanes);
      const Result value = apply(mode, from_bits<Inputs>(inputs[index][lane])...);
      if constexpr (has_two_outputs) {
        first[lane] = to_bits(value.first);
        second[lane] = to_bits(value.second);
      } else {
        first[lane] = to_bits(value);
      }
    }
  }

  template <std::size_t... index>
  static void run_wide(Warp& warp, const Instruction& self, Lanes lanes) {
    const Mode mode{.relations = self.mode.relations, .combine = self.mode.combine};
    const U64* const inputs[] = {warp.input(self, index).data()...};
    set_lanes(warp.output(self, 0), lanes, [&](int lane) {
      const Result value = apply(mode, from_bits<Inputs>(inputs[index][lane])...);
      if constexpr (has_two_outputs) {
        return to_bits(value.first);
      } else {
        return to_bits(value);
      }
    });
  }

  template <std::size_t... index>
  static constexpr Vectorized<Handler> wide(std::index_sequence<index...>) {
    return vectorized<run_wide<index...>>;
  }
  static constexpr Vectorized<Handler> wide() { return wide(std::index_sequence_for<Inputs...>()); }

  template <std::size_t... index>
  static constexpr Handler handler(std::index_sequence<index...>) {
    return run<index...>;
  }
  static constexpr Handler handler() { return handler(std::index_sequence_for<Inputs...>()); }

  static constexpr auto outputs() {
    if constexpr (has_two_outputs) {
      return std::array{kind_of<typename Result::first_type>(),
                        kind_of<typename Result::second_type>()};
    } else {
      return std::array{kind_of<Result>()};
    }
  }
  static constexpr std::array<Kind, sizeof...(Inputs)> inputs() { return {kind_of<Inputs>()...}; }

  /// The same operation on both halves of packed registers.
  struct OnPairs {
    Packed<Result> operator()(Mode mode, Packed<Inputs>... pairs) const {
      return {apply(mode, pairs.low...), apply(mode, pairs.high...)};
    }
  };
};

template <class Operation, class Result, class... Inputs>
Lanewise<Operation, Result, Inputs...> lanewise_for(Result (Operation::*)(Inputs...) const);
template <class Operation, class Result, class... Inputs>
Lanewise<Operation, Result, Inputs...> lanewise_for(Result (Operation::*)(Mode, Inputs...) const);

template <class Operation>
using LanewiseOf = decltype(lanewise_for(&Operation::operator()));

template <class Operation>
Handler handler_of(Operation) {
  return LanewiseOf<Operation>::handler();
}

template <class Operation>
Handler wide_handler_of(Operation) {
  return LanewiseOf<Operation>::wide().chosen();
}

/// Adds rows to the table, with `type` for the '$' in their patterns.
class Rows {
 public:
  explicit Rows(FormTable& table, std::string type = "") : table_(table), type_(std::move(type)) {}

  /// For forms that no GPU of sm_90 has.
  Rows of_sm_100() const {
    auto rows = *this;
    rows.is_of_sm_100_ = true;
    return rows;
  }

  template <class Operation>
  void operator()(std::string_view pattern, Operation, bool uses_host_rounding = false) const {
    using Made = LanewiseOf<Operation>;
    add(pattern, Made::handler(), Made::outputs(), Made::inputs(), uses_host_rounding, {});
  }
  /// For a frequent operation that is safe on any bits. Each costs three more functions.
  template <bool is_frequent = true, class Operation>
  void wide(std::string_view pattern, Operation operation, bool uses_host_rounding = false) const {
    using Made = LanewiseOf<Operation>;
    if constexpr (is_frequent) {
      add(pattern, Made::handler(), Made::outputs(), Made::inputs(), uses_host_rounding,
          Made::wide());
    } else {
      (*this)(pattern, operation, uses_host_rounding);
    }
  }
  /// For an operation that the host computes in the instruction's rounding mode.
  template <class Operation>
  void rounded(std::string_view pattern, Operation operation) const {
    wide(pattern, operation, true);
  }
  /// The "x2" form of a 16-bit operation, whose pattern ends in its type.
  template <class Operation>
  void packed(std::string_view pattern, Operation) const {
    (*this)(std::string(pattern) + "x2", typename LanewiseOf<Operation>::OnPairs());
  }
  template <class Operation>
  void single_and_packed(std::string_view pattern, Operation operation) const {
    (*this)(pattern, operation);
    packed(pattern, operation);
  }

 private:
  [[gnu::noinline]] void add(std::string_view pattern, Handler handler,
                             std::span<const Kind> outputs, std::span<const Kind> inputs,
                             bool uses_host_rounding, Vectorized<Handler> wide) const {
    table_.add(pattern, type_,
               {.handler = handler,
                .outputs = {outputs.begin(), outputs.end()},
                .inputs = {inputs.begin(), inputs.end()},
                .uses_host_rounding = uses_host_rounding,
                .wide = wide,
                .is_of_sm_100 = is_of_sm_100_});
  }

  FormTable& table_;
  std::string type_;
  bool is_of_sm_100_ = false;
};

}  // namespace cukiln::detail::emulator
