// How taints spread from an instruction's inputs to its outputs.
#include "emulator/definedness/report.hpp"
#include "emulator/definedness/tracker.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr auto every_bit = ~std::uint64_t{0};

std::span<const Slot> outputs_of(const Instruction& self) {
  return {self.operands.data(), self.outputs};
}
std::span<const Slot> inputs_of(const Instruction& self) {
  return {self.operands.data() + self.outputs, self.inputs};
}

Lanes tainted_in(const RegisterTaints& taints, std::span<const Slot> slots) {
  Lanes lanes = 0;
  for (const auto slot : slots) lanes |= taints.lanes(slot);
  return lanes;
}

Taint joined_taint(const RegisterTaints& taints, std::span<const Slot> slots, int lane) {
  Taint all;
  for (const auto slot : slots) {
    const auto taint = taints.at(slot, lane);
    all.add(taint, taint.bits);
  }
  return all;
}

Taint computed(Taint taint, std::uint64_t bits) {
  taint.bits = bits;
  taint.is_computed = true;
  return taint;
}

void require_defined_inputs(Warp& warp, std::span<const Slot> slots, Lanes lanes, Use use) {
  const auto& taints = warp.frame().taints;
  if (const auto tainted = tainted_in(taints, slots) & lanes)
    fail_undefined(warp, first_of(tainted), joined_taint(taints, slots, first_of(tainted)), use);
}

using OutputRows = std::array<Row, 8>;

/// What an instruction gives if the undefined bits of the values that it moves are all `filler`.
void try_with(Warp& warp, const Instruction& self, Lanes lanes, std::uint64_t filler,
              OutputRows& results) {
  auto& frame = warp.frame();
  const std::span slots(self.operands.data(), self.outputs + self.moved);
  std::array<Row, std::tuple_size_v<decltype(self.operands)>> saved;
  for (std::size_t i = 0; i < slots.size(); ++i) saved[i] = frame.row(slots[i]);
  for (const auto slot : slots.subspan(self.outputs)) {
    for_each(frame.taints.lanes(slot) & lanes, [&](int lane) {
      auto& value = frame.registers[slot][lane];
      value ^= (value ^ filler) & frame.taints.at(slot, lane).bits;
    });
  }
  self.run(warp, self, lanes);
  for (std::size_t i = 0; i < self.outputs; ++i) results[i] = frame.registers[slots[i]];
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (is_register(slots[i])) frame.registers[slots[i]] = saved[i];
  }
}

/// Each bit of a result rises with the bits that are moved, so it is defined if the two extremes
/// agree on it.
void spread_by_trial(Warp& warp, const Instruction& self, Lanes lanes) {
  OutputRows least;
  OutputRows most;
  try_with(warp, self, lanes, 0, least);
  try_with(warp, self, lanes, every_bit, most);
  auto& taints = warp.frame().taints;
  for_each(lanes, [&](int lane) {
    const auto control = joined_taint(taints, inputs_of(self).subspan(self.moved), lane);
    auto moved = joined_taint(taints, inputs_of(self).first(self.moved), lane);
    moved.is_computed = moved.is_computed || self.spread == Spread::shifts;
    for (std::size_t i = 0; i < self.outputs; ++i) {
      moved.bits = least[i][lane] ^ most[i][lane];
      taints.set(self.operands[i], lane, control.bits != 0 ? computed(control, every_bit) : moved);
    }
  });
}

std::uint64_t halves_where(std::uint64_t low, std::uint64_t high) {
  return (low != 0 ? 0xFFFFU : 0) | (high != 0 ? 0xFFFF'0000U : 0);
}

void spread(Warp& warp, const Instruction& self, Lanes lanes) {
  if (self.spread == Spread::moves || self.spread == Spread::shifts)
    return spread_by_trial(warp, self, lanes);
  auto& taints = warp.frame().taints;
  const auto inputs = inputs_of(self);
  for_each(lanes, [&](int lane) {
    const auto all = joined_taint(taints, inputs, lane);
    auto bits = every_bit;
    if (self.spread == Spread::bitwise) bits = all.bits;
    if (self.spread == Spread::upward) bits = all.bits | -all.bits;
    if (self.spread == Spread::halves)
      bits = halves_where(all.bits & 0xFFFF, all.bits & 0xFFFF'0000);
    if (self.spread == Spread::packs)
      bits = halves_where(taints.at(inputs[1], lane).bits, taints.at(inputs[0], lane).bits);
    for (const auto slot : outputs_of(self)) taints.set(slot, lane, computed(all, bits));
  });
}

void run_arithmetic(Warp& warp, const Instruction& self, Lanes lanes) {
  auto& taints = warp.frame().taints;
  const auto doubtful = taints.lanes(self.guard) & warp.strand().lanes;
  const auto tainted = tainted_in(taints, inputs_of(self)) & lanes & ~doubtful;
  if (tainted != 0) spread(warp, self, tainted);
  for_each(doubtful, [&](int lane) {
    const auto guard = computed(taints.at(self.guard, lane), every_bit);
    for (const auto slot : outputs_of(self)) taints.set(slot, lane, guard);
  });
  for (const auto slot : outputs_of(self)) taints.clear(slot, lanes & ~tainted & ~doubtful);
  if (lanes != 0) self.run(warp, self, lanes);
}

/// Atomics on one or two bytes swap the word around them, whose other bytes may be undefined.
void accept_partly_defined(RegisterTaints& taints, std::span<const Slot> slots, Lanes lanes) {
  for (const auto slot : slots) {
    for_each(taints.lanes(slot) & lanes, [&](int lane) {
      if (static_cast<std::uint32_t>(~taints.at(slot, lane).bits) != 0)
        taints.clear(slot, only(lane));
    });
  }
}

}  // namespace

void TaintTracker::run_with_taints(Warp& warp, const Instruction& self, Lanes lanes) {
  if (self.spread < Spread::decides) return run_arithmetic(warp, self, lanes);
  auto& frame = warp.frame();
  const auto inputs = inputs_of(self);
  require_defined_inputs(warp, {&self.guard, 1}, warp.strand().lanes, Use::branch);
  if (lanes == 0) return;
  switch (self.spread) {
    case Spread::parameter: return move_parameter(warp, self, lanes);
    case Spread::unset: {
      const Taint taint{every_bit, plain_cause(warp, warp.strand(), Cause::Kind::unset_variable)};
      return for_each(lanes, [&](int lane) { frame.taints.set(self.operands[0], lane, taint); });
    }
    case Spread::shuffles:
    case Spread::votes:
    case Spread::meets:
      require_defined_inputs(warp, inputs.last(1), lanes, Use::mask);
      return self.run(warp, self, lanes);
    case Spread::matrices: return self.run(warp, self, lanes);
    case Spread::accesses:
      require_defined_inputs(warp, inputs.first(1), lanes, Use::address);
      if (self.access.kind == Access::Kind::compare_and_swap)
        accept_partly_defined(frame.taints, inputs.subspan(1), lanes);
      self.access.kind == Access::Kind::write
          ? pack(frame, self, 1, lanes)
          : require_defined_inputs(warp, inputs.subspan(1), lanes, Use::atomic);
      break;
    default: require_defined_inputs(warp, inputs, lanes, Use::operand);
  }
  self.run(warp, self, lanes);
  unpack(frame, self, lanes);
}

void TaintTracker::pack(Frame& frame, const Instruction& self, int first_input, Lanes lanes) {
  const auto values = inputs_of(self).subspan(first_input);
  const auto size = self.access.bytes / values.size();
  for_each(tainted_in(frame.taints, values) & lanes, [&](int lane) {
    auto* byte = transit_.of(lane).data();
    for (const auto slot : values) {
      const auto taint = frame.taints.at(slot, lane);
      for (std::size_t i = 0; i < size; ++i) byte++->add(taint, taint.bits >> 8 * i & 0xFF);
    }
  });
}

void TaintTracker::unpack(Frame& frame, const Instruction& self, Lanes lanes) {
  const auto tainted = std::exchange(transit_.lanes, 0);
  for (std::size_t output = 0; output < self.outputs; ++output) {
    frame.taints.clear(self.operands[output], lanes);
    const std::size_t size = self.access.bytes / self.outputs;
    for_each(tainted, [&](int lane) {
      Taint taint;
      const auto* bytes = &transit_.bytes[lane][output * size];
      for (std::size_t i = 0; i < size; ++i) taint.add(bytes[i], bytes[i].bits << 8 * i);
      frame.taints.set(self.operands[output], lane, taint);
    });
  }
}

void TaintTracker::move_parameter(Warp& warp, const Instruction& self, Lanes lanes) {
  auto& frame = warp.frame();
  const bool is_load = self.outputs == 1;
  if (!is_load) pack(frame, self, 0, lanes);
  const Access access{Space::parameter, is_load ? Access::Kind::read : Access::Kind::write,
                      self.access.bytes};
  const auto target = parameters_of(warp);
  for_each(lanes, [&](int lane) { follow(warp, lane, access, target, self.immediate, 0); });
  self.run(warp, self, lanes);
  unpack(frame, self, lanes);
}

}  // namespace cukiln::detail::emulator
