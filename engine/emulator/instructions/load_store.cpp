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
  instruction.spread = Spread::parameter;
  instruction.immediate = span.offset;
  instruction.access.bytes = std::min(span.size, 8U);
}

}  // namespace

void take_order(Modifiers& modifiers, Access& access) {
  const bool does_both = modifiers.take(".acq_rel");
  access.releases = modifiers.take(".release") || does_both;
  access.acquires = modifiers.take(".acquire") || does_both;
  // Without a cluster launch, each block is a cluster of its own.
  access.is_for_block = !modifiers.take_any({".cta", ".cluster"}).empty();
  modifiers.take_any({".gpu", ".sys"});
}

Access take_access(Decoder& decoder, Access::Kind kind) {
  auto& modifiers = decoder.modifiers();
  Access access{.space = modifiers.take_space(), .kind = kind};
  take_order(modifiers, access);
  access.is_volatile = modifiers.take(".volatile");
  access.strong = modifiers.take(".relaxed") || access.is_volatile || access.releases ||
                  access.acquires || kind >= Access::Kind::atomic;
  modifiers.take_any({".weak", ".mmio"});
  modifiers.take_cache_hints();
  return access;
}

void set_access(Instruction& instruction, Access access, std::uint64_t offset) {
  instruction.access = access;
  instruction.spread = Spread::accesses;
  instruction.immediate = offset;
}

void decode_load(Decoder& decoder) {
  constexpr std::array unsigned_loads{load<U8>, load<U16>, load<U32>, load<U64>};
  constexpr std::array signed_loads{load<S8>, load<S16>, load<S32>, load<U64>};
  const auto [access, type, count, size_index] = take_transfer(decoder, Access::Kind::read);
  const auto address = decoder.address(decoder.operand(1), access.space);
  auto& instruction = decoder.emit((type[1] == 's' ? signed_loads : unsigned_loads).at(size_index),
                                   decoder.outputs(decoder.operand(0), count), {address.base});
  set_access(instruction, access, address.offset);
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
  set_access(instruction, access, address.offset);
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
