// mbarrier, and the transfers that tell one of their bytes.
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/cluster.hpp"

namespace cukiln::detail::emulator {
namespace {

/// The 8 bytes of an mbarrier, whose layout PTX leaves open.
struct MemoryBarrier {
  U64 pending : 20;
  U64 expected : 20;
  S64 bytes : 23;  // Expected, less those that have come.
  U64 phase : 1;

  U64 arrive(U32 count) {
    const auto before = to_bits(*this);
    pending = pending - count;
    add_bytes(0);
    return before;
  }
  void add_bytes(S64 more) {
    bytes = bytes + more;
    if (pending == 0 && bytes == 0)
      *this = {expected, expected, 0, static_cast<U64>(phase + 1) & 1};
  }
};

/// Calls `change` with the state, and keeps what it leaves.
template <class Change>
void change_barrier(std::byte* data, const Change& change) {
  MemoryBarrier state{};
  std::memcpy(&state, data, sizeof(state));
  change(state);
  std::memcpy(data, &state, sizeof(state));
}

/// CUTLASS signals between blocks in the scope of a block, so every scope takes in the cluster.
Access on_barrier(Access access) {
  access.bytes = 8;
  access.strong = access.is_for_block = access.is_for_cluster = access.is_of_mbarrier = true;
  return access;
}

/// With `awaits_copies`, the phase lasts until the thread's asynchronous copies have landed.
template <auto operation, bool awaits_copies = false>
void update_barrier(Warp& warp, const Instruction& self, Lanes lanes) {
  auto* checks = warp.block().checks();
  warp.block().cluster().note_event();
  Accessor(warp, self.access)
      .each(lanes, warp.input(self, 0), self.immediate, [&](int lane, std::byte* data) {
        change_barrier(data, [&](MemoryBarrier& state) {
          if (awaits_copies && checks != nullptr)
            checks->copies.tie(warp.index() * warp_size + lane, data, state.phase != 0);
          warp.output(self, 0)[lane] =
              operation(state, static_cast<U32>(warp.input(self, 1)[lane]));
        });
      });
}

template <bool takes_parity>
void test_barrier(Warp& warp, const Instruction& self, Lanes lanes) {
  auto* checks = warp.block().checks();
  Accessor(warp, self.access)
      .each(lanes, warp.input(self, 0), self.immediate, [&](int lane, const std::byte* data) {
        MemoryBarrier state{};
        std::memcpy(&state, data, sizeof(state));
        const auto given = warp.input(self, 1)[lane];
        const bool has_ended =
            state.phase != (takes_parity ? given & 1 : from_bits<MemoryBarrier>(given).phase);
        warp.output(self, 0)[lane] = has_ended ? 1 : 0;
        if (has_ended) {
          if (checks != nullptr) checks->copies.notice(data, state.phase != 0);
          return;
        }
        warp.note_vain_wait(only(lane));
        if (state.pending == 0)
          warp.block().cluster().note_missing_bytes(warp, lane, static_cast<S32>(state.bytes));
      });
}

U64 start_barrier(MemoryBarrier& state, U32 count) {
  state = {};
  state.pending = state.expected = count;
  return 0;
}
U64 leave_as_it_is(MemoryBarrier&, U32) {
  return 0;
}
template <int sign>
U64 count_bytes(MemoryBarrier& state, U32 bytes) {
  state.add_bytes(sign * S64{bytes});
  return 0;
}
template <bool drops, bool expects_bytes>
U64 arrive_at(MemoryBarrier& state, U32 value) {
  const U32 count = expects_bytes ? 1 : value;
  if (expects_bytes) state.bytes = state.bytes + value;
  if (drops) state.expected = state.expected - count;
  return state.arrive(count);
}

/// The address is operand `at`. A value may follow it, and a result may come before it.
void emit_memory_barrier(Decoder& decoder, Handler handler, Access::Kind kind, std::size_t at) {
  const bool is_relaxed = decoder.modifiers().take(".relaxed");
  auto access = on_barrier(take_access(decoder, kind));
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

template <bool drops>
Handler arrival_handler(bool expects_bytes) {
  return expects_bytes ? update_barrier<arrive_at<drops, true>>
                       : update_barrier<arrive_at<drops, false>>;
}

void complete_each(Warp& warp, const Instruction& self, Lanes lanes) {
  for_each(lanes, [&](int lane) {
    complete_transaction(warp, lane, self.access.space, warp.input(self, 0)[lane], self.immediate);
  });
}

}  // namespace

void decode_memory_barrier(Decoder& decoder) {
  using enum Access::Kind;
  auto& modifiers = decoder.modifiers();
  modifiers.take(".noComplete");
  const bool expects_bytes = modifiers.take(".expect_tx");
  if (modifiers.take(".init")) {
    emit_memory_barrier(decoder, update_barrier<start_barrier>, write, 0);
  } else if (modifiers.take(".inval")) {
    emit_memory_barrier(decoder, update_barrier<leave_as_it_is>, write, 0);
  } else if (modifiers.take(".arrive")) {
    emit_memory_barrier(decoder, arrival_handler<false>(expects_bytes), atomic, 1);
  } else if (modifiers.take(".arrive_drop")) {
    emit_memory_barrier(decoder, arrival_handler<true>(expects_bytes), atomic, 1);
  } else if (expects_bytes) {
    emit_memory_barrier(decoder, update_barrier<count_bytes<1>>, atomic, 0);
  } else if (modifiers.take(".complete_tx")) {
    emit_memory_barrier(decoder, update_barrier<count_bytes<-1>>, atomic, 0);
  } else if (!modifiers.take_any({".test_wait", ".try_wait"}).empty()) {
    emit_memory_barrier(
        decoder, modifiers.take(".parity") ? test_barrier<true> : test_barrier<false>, read, 1);
  } else if (modifiers.take(".pending_count") && modifiers.take(".b64")) {
    decoder
        .emit(handler_of([](U64 token) { return U32(from_bits<MemoryBarrier>(token).pending); }),
              {decoder.output(decoder.operand(0))}, {decoder.input(decoder.operand(1))})
        .spread = Spread::whole;
  } else {
    decoder.refuse();
  }
}

// The bytes have moved already. Without .noinc, this arrival is one more than was expected.
void decode_async_arrival(Decoder& decoder) {
  decoder.modifiers().take(".arrive");
  emit_memory_barrier(decoder,
                      decoder.modifiers().take(".noinc")
                          ? update_barrier<arrive_at<false, false>, true>
                          : update_barrier<leave_as_it_is, true>,
                      Access::Kind::atomic, 0);
}

bool take_completion(Decoder& decoder) {
  return decoder.modifiers().take(".mbarrier::complete_tx::bytes");
}

void emit_completion(Decoder& decoder, const ptx::Operand& barrier, Access transfer) {
  const auto address = decoder.emit_address(barrier, transfer.space);
  auto& instruction = decoder.emit(complete_each, {}, {address});
  instruction.access.space = transfer.space;
  instruction.immediate = transfer.bytes;
}

void complete_transaction(Warp& warp, int lane, Space space, U64 barrier, U32 bytes) {
  warp.block().cluster().note_event();
  Accessor accessor(warp, on_barrier({.space = space,
                                      .kind = Access::Kind::atomic,
                                      .releases = true,
                                      .reaches_cluster = true,
                                      .is_blind = true}));
  accessor.one(lane, barrier, [&](std::byte* data) {
    change_barrier(data, [&](MemoryBarrier& state) {
      if (const auto* owner = accessor.target().block;
          owner != nullptr && owner->checks() != nullptr) {
        warp.block().checks()->copies.signal(static_cast<int>(warp.index()),
                                             owner->checks()->copies, data, state.phase != 0);
      }
      state.add_bytes(-S64{bytes});
    });
  });
}

}  // namespace cukiln::detail::emulator
