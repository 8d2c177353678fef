#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/accessor.hpp"
#include "emulator/memory/addresses.hpp"

namespace cukiln::detail::emulator {
namespace {

template <class T>
U64 read_element(const std::byte* data) {
  T value;
  std::memcpy(&value, data, sizeof(T));
  return to_bits(value);
}

// The first input of a load or a store is the address, and `immediate` is its offset.
template <class T>
void load(Warp& warp, const Instruction& self, Lanes lanes) {
  Accessor accessor(warp, self.access);
  const auto& addresses = warp.input(self, 0);
  auto& first = warp.output(self, 0);
  const std::size_t count = self.outputs;
  // The kernel's parameters and its constants are mostly read by name, and so alike in all lanes.
  if (count == 1 && !is_register(self.operands[1]) && self.access.space >= Space::constant &&
      (self.access.space == Space::constant ||
       self.immediate >> bay_bits == kernel_parameter_bay)) {
    const auto value = read_element<T>(accessor.locate(first_of(lanes), self.immediate));
    return fill_lanes(first, lanes, value);
  }
  accessor.each(lanes, addresses, self.immediate, [&](int lane, const std::byte* data) {
    first[lane] = read_element<T>(data);
    for (std::size_t i = 1; i < count; ++i)
      warp.output(self, i)[lane] = read_element<T>(data + i * sizeof(T));
  });
}

template <class T>
void store(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& first = warp.input(self, 1);
  const std::size_t count = self.inputs - 1;
  Accessor(warp, self.access)
      .each(lanes, warp.input(self, 0), self.immediate, [&](int lane, std::byte* data) {
        std::memcpy(data, &first[lane], sizeof(T));
        for (std::size_t i = 1; i < count; ++i)
          std::memcpy(data + i * sizeof(T), &warp.input(self, i + 1)[lane], sizeof(T));
      });
}

/// Between a register and the frame's .param variable at `immediate`.
void move_parameter(Warp& warp, const Instruction& self, Lanes lanes) {
  const Span span{static_cast<std::uint32_t>(self.immediate), self.access.bytes};
  for_each(lanes, [&](int lane) {
    auto* data = warp.frame().at(lane, span);
    self.outputs == 1 ? std::memcpy(&warp.output(self, 0)[lane], data, span.size)
                      : std::memcpy(data, &warp.input(self, 0)[lane], span.size);
  });
}

/// The copy is complete at once. Its inputs are both addresses and how many bytes to read.
void copy_to_shared(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto bytes = self.access.bytes;
  std::array<std::array<std::byte, 16>, warp_size> staged{};
  for_each(lanes, [&](int lane) {
    const auto wanted = std::min<U32>(warp.input(self, 2)[lane], bytes);
    const U8 step = wanted == bytes ? bytes : 1;
    for (U32 at = 0; at < wanted; at += step) {
      Accessor(warp, {Space::global, Access::Kind::read, step})
          .each(only(lane), warp.input(self, 1), at,
                [&](int, const std::byte* data) { std::memcpy(&staged[lane][at], data, step); });
    }
  });
  Accessor(warp, self.access).each(lanes, warp.input(self, 0), 0, [&](int lane, std::byte* data) {
    std::memcpy(data, staged[lane].data(), bytes);
  });
}

struct Transfer {
  Access access;
  std::string_view type;
  std::size_t count;
  std::size_t size_index;  // 0 for 1 byte, 3 for 8.
};

Transfer take_transfer(Decoder& decoder, Access::Kind kind) {
  Transfer transfer{take_access(decoder, kind), decoder.modifiers().take_type(),
                    static_cast<std::size_t>(decoder.modifiers().take_vector()), 0};
  const auto size = ptx::size_of_type(transfer.type);
  if (size == 0 || size * transfer.count > 32 || (size == 16 && transfer.count > 1))
    decoder.refuse();
  transfer.access.bytes = size * transfer.count;
  if (size == 16) transfer.count = 2;
  transfer.size_index = std::min(std::countr_zero(size), 3);
  return transfer;
}

void emit_parameter_move(Instruction& instruction, Span span) {
  instruction.immediate = span.offset;
  instruction.access.bytes = std::min(span.size, 8U);
}

}  // namespace

Access take_access(Decoder& decoder, Access::Kind kind) {
  auto& modifiers = decoder.modifiers();
  Access access{.space = modifiers.take_space(), .kind = kind};
  access.releases = !modifiers.take_any({".release", ".acq_rel"}).empty();
  access.strong = !modifiers.take_any({".volatile", ".relaxed", ".acquire"}).empty() ||
                  access.releases || kind >= Access::Kind::atomic;
  modifiers.take_any({".weak", ".mmio", ".cta", ".cluster", ".gpu", ".sys"});
  modifiers.take_cache_hints();
  return access;
}

void decode_load(Decoder& decoder) {
  constexpr std::array unsigned_loads{load<U8>, load<U16>, load<U32>, load<U64>};
  constexpr std::array signed_loads{load<S8>, load<S16>, load<S32>, load<U64>};
  const auto [access, type, count, size_index] = take_transfer(decoder, Access::Kind::read);
  const auto address = decoder.address(decoder.operand(1), access.space);
  auto& instruction = decoder.emit((type[1] == 's' ? signed_loads : unsigned_loads).at(size_index),
                                   decoder.outputs(decoder.operand(0), count), {address.base});
  instruction.access = access;
  instruction.immediate = address.offset;
}

void decode_store(Decoder& decoder) {
  constexpr std::array stores{store<U8>, store<U16>, store<U32>, store<U64>};
  const auto [access, type, count, size_index] = take_transfer(decoder, Access::Kind::write);
  const auto address = decoder.address(decoder.operand(0), access.space);
  auto inputs = decoder.inputs(decoder.operand(1), count, kind_named(type));
  for (const auto& item : decoder.operand(1).items) {
    if (item.name == "_") decoder.refuse();  // An element that is not to be written.
  }
  inputs.insert(inputs.begin(), address.base);
  auto& instruction = decoder.emit(stores.at(size_index), {}, inputs);
  instruction.access = access;
  instruction.immediate = address.offset;
}

void decode_async_copy(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (!modifiers.take(".async") || modifiers.take(".bulk")) decoder.refuse();
  if (!modifiers.take_any({".commit_group", ".wait_group", ".wait_all"}).empty()) return;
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
  const auto address_in = [&decoder](std::size_t index, Space space) {
    const auto [base, offset] = decoder.address(decoder.operand(index), space);
    return decoder.emit_value(offset_handler(), {base, decoder.constant(offset)});
  };
  auto wanted = count > 3 ? decoder.input(decoder.operand(3)) : decoder.constant(bytes);
  if (const auto symbol = count > 3 ? decoder.find(decoder.operand(3).name) : std::nullopt;
      symbol && symbol->is_register && symbol->variable->type == ".pred") {
    wanted = decoder.emit_value(handler_of([](bool ignore) { return ignore ? 0 : 16; }), {wanted});
  }
  decoder
      .emit(copy_to_shared, {},
            {address_in(0, Space::shared), address_in(1, Space::global), wanted})
      .access = {Space::shared, Access::Kind::write, static_cast<U8>(bytes)};
}

// The emulator has no caches, and nothing reads a policy.
void decode_cache_control(Decoder& decoder) {
  decoder.modifiers() = {};
}

void emit_parameter_load(Decoder& decoder, Slot slot, Span span) {
  emit_parameter_move(decoder.emit(move_parameter, {slot}, {}), span);
}

void emit_parameter_store(Decoder& decoder, Slot slot, Span span) {
  emit_parameter_move(decoder.emit(move_parameter, {}, {slot}), span);
}

}  // namespace cukiln::detail::emulator
