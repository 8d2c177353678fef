// The barrier of a cluster, and addresses in the shared memory of its blocks.
#include "emulator/schedule/cluster.hpp"

#include "emulator/instructions/families.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

void arrive_in_cluster(Warp& warp, const Instruction& self, Lanes lanes) {
  warp.block().cluster().arrive(warp, lanes, self.access.releases);
}

void wait_for_cluster(Warp& warp, const Instruction&, Lanes lanes) {
  if (const auto waiting = warp.block().cluster().pass(warp, lanes))
    warp.park(waiting, "the whole cluster");
}

// In these three, `immediate` is where the window of shared memory starts.
void map_address(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& block = warp.block();
  for_each(lanes, [&](int lane) {
    const auto rank = static_cast<U32>(warp.input(self, 1)[lane]);
    const auto address = static_cast<U32>(warp.input(self, 0)[lane] - self.immediate);
    warp.output(self, 0)[lane] =
        self.immediate + block.grid().kernel.shared.with_rank(address, rank);
  });
}

U32 owner_of(const Block& block, U64 address) {
  return block.grid().kernel.shared.rank_in(static_cast<U32>(address)).value_or(block.rank());
}

void find_rank(Warp& warp, const Instruction& self, Lanes lanes) {
  set_lanes(warp.output(self, 0), lanes, [&](int lane) {
    return owner_of(warp.block(), warp.input(self, 0)[lane] - self.immediate);
  });
}

void is_own_shared(Warp& warp, const Instruction& self, Lanes lanes) {
  set_lanes(warp.output(self, 0), lanes, [&](int lane) {
    const auto address = warp.input(self, 0)[lane];
    return U64{space_of(address) == Space::shared &&
               owner_of(warp.block(), address - self.immediate) == warp.block().rank()};
  });
}

void emit_on_address(Decoder& decoder, Handler handler, bool is_generic) {
  decoder.modifiers().take_type();
  Decoder::Slots inputs;
  for (std::size_t i = 1; i < decoder.operand_count(); ++i)
    inputs.push_back(decoder.input(decoder.operand(i)));
  auto& instruction = decoder.emit(handler, {decoder.output(decoder.operand(0))}, inputs);
  instruction.spread = Spread::whole;
  instruction.immediate = is_generic ? window_base(Space::shared) : 0;
}

}  // namespace

void decode_cluster_barrier(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  modifiers.take_any({".aligned", ".release", ".acquire"});
  if (modifiers.take(".wait")) return void(decoder.emit(wait_for_cluster, {}, {}));
  modifiers.take(".arrive");
  decoder.emit(arrive_in_cluster, {}, {}).access.releases = !modifiers.take(".relaxed");
}

void decode_address_mapping(Decoder& decoder) {
  emit_on_address(decoder, map_address, decoder.modifiers().take_space() == Space::generic);
}

void decode_rank_query(Decoder& decoder) {
  emit_on_address(decoder, find_rank, decoder.modifiers().take_space() == Space::generic);
}

void decode_own_shared_test(Decoder& decoder) {
  decoder.modifiers().take_space();
  emit_on_address(decoder, is_own_shared, true);
}

}  // namespace cukiln::detail::emulator
