#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/wide_access.hpp"
#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

// The first input of a load or a store is the address, and `immediate` is its offset.
template <class T>
void load(Warp& warp, const Instruction& self, Lanes lanes) {
  Accessor accessor(warp, self.access);
  const auto& addresses = warp.input(self, 0);
  auto& first = warp.output(self, 0);
  const std::size_t count = self.outputs;
  accessor.each(lanes, addresses, self.immediate, [&](int lane, const std::byte* data) {
    first[lane] = read_element<T>(data);
    for (std::size_t i = 1; i < count; ++i)
      warp.output(self, i)[lane] = read_element<T>(data + i * sizeof(T));
  });
  accessor.open_target();
}

/// By name, at an offset that the decoder has checked.
template <class T>
void load_kernel_parameter(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto* data = warp.block().grid().parameters.data() + self.immediate;
  for (std::size_t i = 0; i < self.outputs; ++i)
    warp.fill(warp.output(self, i), lanes, read_element<T>(data + i * sizeof(T)));
}

template <class T>
void store(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& first = warp.input(self, 1);
  const std::size_t count = self.inputs - 1;
  Accessor accessor(warp, self.access);
  accessor.each(lanes, warp.input(self, 0), self.immediate, [&](int lane, std::byte* data) {
    std::memcpy(data, &first[lane], sizeof(T));
    for (std::size_t i = 1; i < count; ++i)
      std::memcpy(data + i * sizeof(T), &warp.input(self, i + 1)[lane], sizeof(T));
  });
  accessor.open_target();
}

struct TypedHandlers {
  Handler load;
  Handler load_parameter;
  Handler store;
  Vectorized<Handler> wide_load;
  Vectorized<Handler> wide_store;
  Vectorized<Handler> checked_load;
};

template <class T, class Stored = std::make_unsigned_t<T>>
constexpr TypedHandlers handlers_of{load<T>,
                                    load_kernel_parameter<T>,
                                    store<Stored>,
                                    vectorized<load_wide<T>>,
                                    vectorized<store_wide<Stored>>,
                                    vectorized<load_quiet_shared<T>>};

const TypedHandlers& handlers_for(std::size_t size, bool is_signed) {
  static constexpr std::array all{handlers_of<U8>,  handlers_of<S8>,  handlers_of<U16>,
                                  handlers_of<S16>, handlers_of<U32>, handlers_of<S32>,
                                  handlers_of<U64>, handlers_of<U64>};
  return all.at(2 * std::countr_zero(size) + (is_signed ? 1 : 0));
}

/// The wide handler comes first, and leaves to the other what it cannot do.
void try_wide(Instruction& instruction, Vectorized<Handler> wide) {
  const auto access = instruction.access;
  if (!access.strong && OpenRanges::covers(access.space))
    instruction.inner = std::exchange(instruction.run, wide.chosen());
}

/// Its offset among the parameters, if an access surely lies within them.
std::optional<U64> find_kernel_parameter(Decoder& decoder, Access access,
                                         Decoder::Address address) {
  const auto& parameters = decoder.function().parameters;
  if (access.space != Space::parameter || decoder.value_of(address.base) != 0 ||
      !decoder.in_kernel() || parameters.empty())
    return std::nullopt;
  const auto offset = address.offset - bay_base(kernel_parameter_bay);
  const auto end = parameters.back().offset + parameters.back().size;
  if (offset >= end || offset + access.bytes > end || offset % access.bytes != 0)
    return std::nullopt;
  return offset;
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
};

Transfer take_transfer(Decoder& decoder, Access::Kind kind) {
  Transfer transfer{take_access(decoder, kind), decoder.modifiers().take_type(),
                    static_cast<std::size_t>(decoder.modifiers().take_vector())};
  const auto size = ptx::size_of_type(transfer.type);
  if (size == 0 || size * transfer.count > 32 || (size == 16 && transfer.count > 1))
    decoder.refuse();
  transfer.access.bytes = size * transfer.count;
  if (size == 16) transfer.count = 2;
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
  access.is_for_cluster = modifiers.take(".cluster");
  access.is_for_block = modifiers.take(".cta") || access.is_for_cluster;
  modifiers.take_any({".gpu", ".sys"});
}

Access take_access(Decoder& decoder, Access::Kind kind) {
  auto& modifiers = decoder.modifiers();
  Access access{.space = modifiers.take_space(), .kind = kind};
  access.reaches_cluster = ptx::has_modifier(decoder.source(), ".shared::cluster");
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

void emit_load(Decoder& decoder, Access access, const Decoder::Slots& outputs,
               Decoder::Address address, bool is_signed) {
  const auto& handlers = handlers_for(access.bytes / outputs.size(), is_signed);
  if (const auto offset = find_kernel_parameter(decoder, access, address)) {
    auto& instruction = decoder.emit(handlers.load_parameter, outputs, {});
    instruction.spread = Spread::whole;
    instruction.immediate = *offset;
    return;
  }
  auto& instruction = decoder.emit(handlers.load, outputs, {address.base});
  set_access(instruction, access, address.offset);
  try_wide(instruction, decoder.is_checked() ? handlers.checked_load : handlers.wide_load);
}

void emit_store(Decoder& decoder, Access access, Decoder::Address address, Decoder::Slots values) {
  const auto& handlers = handlers_for(access.bytes / values.size(), false);
  values.insert(values.begin(), address.base);
  auto& instruction = decoder.emit(handlers.store, {}, values);
  set_access(instruction, access, address.offset);
  if (!decoder.is_checked()) try_wide(instruction, handlers.wide_store);
}

void decode_load(Decoder& decoder) {
  const auto [access, type, count] = take_transfer(decoder, Access::Kind::read);
  const auto address = decoder.address(decoder.operand(1), access.space);
  emit_load(decoder, access, decoder.outputs(decoder.operand(0), count), address, type[1] == 's');
}

void decode_store(Decoder& decoder) {
  const bool signals = decoder.modifiers().take(".async") && take_completion(decoder);
  const auto [access, type, count] = take_transfer(decoder, Access::Kind::write);
  const auto address = decoder.address(decoder.operand(0), access.space);
  for (const auto& item : decoder.operand(1).items) {
    if (item.name == "_") decoder.refuse();  // An element that is not to be written.
  }
  emit_store(decoder, access, address, decoder.inputs(decoder.operand(1), count, kind_named(type)));
  if (signals) emit_completion(decoder, decoder.operand(2), access);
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
