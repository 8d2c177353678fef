#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

void come_to_barrier(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& barriers = warp.input(self, 0);
  while (lanes != 0) {
    const int first = first_of(lanes);
    const auto barrier = static_cast<U32>(barriers[first]);
    const auto threads = static_cast<U32>(warp.input(self, 1)[first]);
    if (barrier >= Warp::barrier_count || threads % warp_size != 0) {
      fail_in(warp, first,
              {.code = code::kernel_fault,
               .message = fmt::format("there is no barrier {} for {} threads", barrier, threads),
               .fix = "use barriers 0 to 15, and a multiple of 32 threads"});
    }
    const Lanes alike =
        is_register(self.operands[self.outputs]) ? lanes_holding(barriers, lanes, barrier) : lanes;
    lanes &= ~alike;
    warp.wait_at_barrier(alike, static_cast<int>(barrier));
  }
}

/// The 8 bytes of an mbarrier, whose layout PTX leaves open.
struct MemoryBarrier {
  U64 pending : 21;
  U64 expected : 21;
  U64 phase : 22;

  U64 arrive(U32 count) {
    const auto before = to_bits(*this);
    pending = pending - count;
    if (pending == 0) *this = {expected, expected, static_cast<U64>(phase + 1) & 1};
    return before;
  }
};

/// With `awaits_copies`, the phase lasts until the thread's asynchronous copies have landed.
template <auto operation, bool awaits_copies = false>
void on_memory_barrier(Warp& warp, const Instruction& self, Lanes lanes) {
  Accessor(warp, self.access)
      .each(lanes, warp.input(self, 0), self.immediate, [&](int lane, std::byte* data) {
        MemoryBarrier state{};
        std::memcpy(&state, data, sizeof(state));
        auto* checks = warp.block().checks();
        if (awaits_copies && checks != nullptr)
          checks->copies.tie(warp.index() * warp_size + lane, data, state.phase != 0);
        const auto result = warp.output(self, 0)[lane] =
            operation(state, warp.input(self, 1)[lane]);
        if (self.access.kind == Access::Kind::read && result != 0 && checks != nullptr)
          checks->copies.notice(data, state.phase != 0);
        std::memcpy(data, &state, sizeof(state));
      });
}

U64 start_barrier(MemoryBarrier& state, U64 count) {
  state.phase = 0;
  state.pending = state.expected = count;
  return 0;
}
U64 leave_as_it_is(MemoryBarrier&, U64) {
  return 0;
}
U64 arrive_at(MemoryBarrier& state, U64 count) {
  return state.arrive(count);
}
U64 arrive_and_drop(MemoryBarrier& state, U64 count) {
  state.expected = state.expected - count;
  return state.arrive(count);
}
U64 has_left_phase(MemoryBarrier& state, U64 token) {
  return U64{state.phase != from_bits<MemoryBarrier>(token).phase};
}
U64 has_left_parity(MemoryBarrier& state, U64 parity) {
  return U64{state.phase != (parity & 1)};
}

/// The address is operand `at`. A value may follow it, and a result may come before it.
void emit_memory_barrier(Decoder& decoder, Handler handler, Access::Kind kind, std::size_t at) {
  const bool is_relaxed = decoder.modifiers().take(".relaxed");
  auto access = take_access(decoder, kind);
  access.bytes = 8;
  access.strong = true;
  access.is_for_block = true;
  access.releases = !is_relaxed && kind == Access::Kind::atomic;
  access.acquires = !is_relaxed && kind == Access::Kind::read;
  decoder.modifiers().take(".b64");
  const auto address = decoder.address(decoder.operand(at), access.space);
  auto& instruction = decoder.emit(
      handler, {at > 0 ? decoder.output(decoder.operand(0)) : decoder.temporary()},
      {address.base, decoder.operand_count() > at + 1 ? decoder.input(decoder.operand(at + 1))
                                                      : decoder.constant(1)});
  set_access(instruction, access, address.offset);
}

}  // namespace

void decode_barrier(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (modifiers.take(".warp")) return decode_warp_barrier(decoder);
  if (modifiers.take(".cluster")) decoder.refuse();
  const bool is_aligned = modifiers.take(".aligned") || decoder.opcode() == "bar";
  modifiers.take_any({".cta", ".sync", ".u32", ".pred"});
  const bool reduces = modifiers.take(".red");
  const auto use = modifiers.take(".arrive") ? BarrierUse::arrive
                   : !reduces                ? BarrierUse::wait
                   : modifiers.take(".popc") ? BarrierUse::count
                   : modifiers.take(".and")  ? BarrierUse::all
                                             : BarrierUse::any;
  modifiers.take(".or");
  const std::size_t first = reduces ? 1 : 0;
  const bool has_count = decoder.operand_count() == (reduces ? 4 : 2);
  Decoder::Slots inputs{
      decoder.input(decoder.operand(first)),
      has_count ? decoder.input(decoder.operand(first + 1)) : decoder.constant(0)};
  Decoder::Slots outputs;
  if (reduces) {
    inputs.push_back(decoder.input(decoder.operand(has_count ? 3 : 2), Kind::predicate));
    outputs.push_back(decoder.output(decoder.operand(0)));
  }
  auto& instruction = decoder.emit(come_to_barrier, outputs, inputs);
  instruction.immediate = to_bits(use);
  instruction.is_aligned = is_aligned;
}

void decode_memory_barrier(Decoder& decoder) {
  using enum Access::Kind;
  auto& modifiers = decoder.modifiers();
  modifiers.take(".noComplete");
  if (modifiers.take(".init")) {
    emit_memory_barrier(decoder, on_memory_barrier<start_barrier>, write, 0);
  } else if (modifiers.take(".inval")) {
    emit_memory_barrier(decoder, on_memory_barrier<leave_as_it_is>, write, 0);
  } else if (modifiers.take(".arrive")) {
    emit_memory_barrier(decoder, on_memory_barrier<arrive_at>, atomic, 1);
  } else if (modifiers.take(".arrive_drop")) {
    emit_memory_barrier(decoder, on_memory_barrier<arrive_and_drop>, atomic, 1);
  } else if (!modifiers.take_any({".test_wait", ".try_wait"}).empty()) {
    emit_memory_barrier(decoder,
                        modifiers.take(".parity") ? on_memory_barrier<has_left_parity>
                                                  : on_memory_barrier<has_left_phase>,
                        read, 1);
  } else {
    decoder.refuse();
  }
}

// The bytes have moved already. Without .noinc, this arrival is one more than was expected.
void decode_async_arrival(Decoder& decoder) {
  decoder.modifiers().take(".arrive");
  emit_memory_barrier(decoder,
                      decoder.modifiers().take(".noinc") ? on_memory_barrier<arrive_at, true>
                                                         : on_memory_barrier<leave_as_it_is, true>,
                      Access::Kind::atomic, 0);
}

}  // namespace cukiln::detail::emulator
