// cp.async. Its bytes move at once, and checked code holds them to be in flight until the wait.
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

void read_source(Warp& warp, int lane, U64 address, U32 wanted, U8 bytes, std::byte* staged) {
  const U8 step = wanted == bytes ? bytes : 1;
  for (U32 at = 0; at < wanted; at += step) {
    Accessor source(warp, {.space = Space::global, .bytes = step, .is_async = true}, at);
    source.one(lane, address + at, [&](const std::byte* data) {
      std::memcpy(staged + at, data, step);
      note_flight(warp, lane, source, data, AsyncQueue::copies);
    });
  }
}

/// Its inputs are both addresses and how many bytes to read.
void copy_to_shared(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto bytes = self.access.bytes;
  std::array<std::array<std::byte, 16>, warp_size> staged{};
  for_each(lanes, [&](int lane) {
    read_source(warp, lane, warp.input(self, 1)[lane],
                std::min<U32>(warp.input(self, 2)[lane], bytes), bytes, staged[lane].data());
  });
  Accessor shared(warp, self.access);
  shared.each(lanes, warp.input(self, 0), 0, [&](int lane, std::byte* data) {
    std::memcpy(data, staged[lane].data(), bytes);
    note_flight(warp, lane, shared, data, AsyncQueue::copies);
  });
}

template <AsyncQueue queue>
void commit_copies(Warp& warp, const Instruction&, Lanes lanes) {
  warp.block().checks()->copies.commit(queue, static_cast<int>(warp.index()), lanes);
}

template <AsyncQueue queue>
void await_copies(Warp& warp, const Instruction& self, Lanes lanes) {
  warp.block().checks()->copies.wait(queue, static_cast<int>(warp.index()), lanes, self.immediate);
}

template <AsyncQueue queue>
void emit_groups(Decoder& decoder, std::string_view operation) {
  if (!decoder.is_checked()) return;
  if (operation != ".wait_group") decoder.emit(commit_copies<queue>, {}, {});
  if (operation == ".commit_group") return;
  const auto newest = operation == ".wait_group" ? decoder.operand(0).bits : 0;
  decoder.emit(await_copies<queue>, {}, {}).immediate = newest;
}

void decode_groups(Decoder& decoder, std::string_view operation) {
  if (!decoder.modifiers().take(".bulk"))
    return emit_groups<AsyncQueue::copies>(decoder, operation);
  emit_groups<AsyncQueue::bulk_reads>(decoder, operation);
  if (!decoder.modifiers().take(".read")) emit_groups<AsyncQueue::bulk_writes>(decoder, operation);
}

}  // namespace

void decode_async_copy(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (!modifiers.take(".async")) decoder.refuse();
  if (const auto operation = modifiers.take_any({".commit_group", ".wait_group", ".wait_all"});
      !operation.empty())
    return decode_groups(decoder, operation);
  if (modifiers.take(".bulk")) return decode_bulk_copy(decoder);
  if (modifiers.take(".mbarrier")) return decode_async_arrival(decoder);
  const auto& words = decoder.source().modifiers;
  const auto count =
      decoder.operand_count() - std::count(words.begin(), words.end(), ".L2::cache_hint");
  modifiers.take_cache_hints();
  const auto bytes = decoder.operand(2).bits;
  if (modifiers.take_space() != Space::shared || modifiers.take_space() != Space::global ||
      (bytes != 4 && bytes != 8 && bytes != 16)) {
    decoder.refuse();
  }
  auto wanted = count > 3 ? decoder.input(decoder.operand(3)) : decoder.constant(bytes);
  if (const auto symbol = count > 3 ? decoder.find(decoder.operand(3).name) : std::nullopt;
      symbol && symbol->is_register && symbol->variable->type == ".pred") {
    wanted = decoder.emit_value(handler_of([](bool ignore) { return ignore ? 0 : 16; }), {wanted});
  }
  // The address of a source that is not read may be anything, even undefined.
  const auto source = decoder.emit_value(
      wide_handler_of([](U64 address, U64 none, U32 size) { return size != 0 ? address : none; }),
      {decoder.emit_address(decoder.operand(1), Space::global), decoder.constant(0), wanted});
  decoder.function().code.back().spread = Spread::moves;
  decoder.function().code.back().moved = 2;
  decoder
      .emit(copy_to_shared, {},
            {decoder.emit_address(decoder.operand(0), Space::shared), source, wanted})
      .access = {.space = Space::shared,
                 .kind = Access::Kind::write,
                 .bytes = static_cast<U8>(bytes),
                 .is_async = true};
}

}  // namespace cukiln::detail::emulator
