// Reading a tensor map, and a kernel's own changes to one.
#include "emulator/memory/tensor_map.hpp"

#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/whole_warp.hpp"
#include "emulator/memory/accessor.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr U8 map_alignment = 64;

/// Both its halves are checked.
std::byte* locate_tensor_map(Warp& warp, int lane, Access access, U64 address) {
  access.bytes = map_alignment;
  Accessor accessor(warp, access);
  accessor.locate(lane, address + map_alignment);
  return accessor.locate(lane, address);
}

struct MapField {
  std::string_view name;
  std::size_t offset;
  std::size_t bytes;
  std::size_t count = 1;
  std::size_t given_bytes = std::min<std::size_t>(bytes, 4);
};

constexpr auto map_fields = std::to_array<MapField>({
    {".global_address", offsetof(TensorMapFields, address), 8, 1, 8},
    {".global_dim", offsetof(TensorMapFields, sizes), 8, 5},
    {".global_stride", offsetof(TensorMapFields, stride_bytes), 8, 4, 8},
    {".box_dim", offsetof(TensorMapFields, box), 2, 5},
    {".element_stride", offsetof(TensorMapFields, steps), 1, 5},
    {".rank", offsetof(TensorMapFields, last_dimension), 1},
    {".elemtype", offsetof(TensorMapFields, element), 1},
    {".interleave_layout", offsetof(TensorMapFields, interleave), 1},
    {".swizzle_mode", offsetof(TensorMapFields, swizzle), 1},
    {".fill_mode", offsetof(TensorMapFields, nan_fill), 1},
});

/// Its inputs are the map, the element of the field and the value. `immediate` is the field.
void replace_field(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& field = map_fields.at(self.immediate);
  for_each(lanes, [&](int lane) {
    auto* map = locate_tensor_map(warp, lane, self.access, warp.input(self, 0)[lane]);
    U64 value = 0;
    std::memcpy(&value, &warp.input(self, 2)[lane], field.given_bytes);
    std::memcpy(map + field.offset + warp.input(self, 1)[lane] * field.bytes, &value, field.bytes);
  });
}

/// Each lane moves one word.
void decode_map_copy(Decoder& decoder) {
  decoder.modifiers() = {};
  emit_warp_meeting(decoder, true);
  const auto offsets = decoder.constant(row_of([](int lane) { return 4 * lane; }));
  const auto word_in = [&](std::size_t index, Space space) {
    const auto start = decoder.emit_address(decoder.operand(index), space);
    return Decoder::Address{decoder.emit_value(offset_handler(), {start, offsets}), 0};
  };
  const auto word = decoder.temporaries(1);
  emit_load(decoder, {.space = Space::shared, .bytes = 4}, word, word_in(1, Space::shared));
  emit_store(decoder, {.space = Space::global, .kind = Access::Kind::write, .bytes = 4},
             word_in(0, Space::global), word);
}

}  // namespace

TensorMapFields read_tensor_map(Warp& warp, int lane, U64 address) {
  TensorMapFields map{};
  std::memcpy(&map, locate_tensor_map(warp, lane, {}, address), sizeof map);
  return map;
}

void decode_tensor_map(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (modifiers.take(".cp_fenceproxy")) return decode_map_copy(decoder);
  modifiers.take_any({".replace", ".tile", ".b1024", ".b32", ".b64"});
  const auto* field = std::find_if(map_fields.begin(), map_fields.end(),
                                   [&](const MapField& one) { return modifiers.take(one.name); });
  const auto element = decoder.operand_count() == 3 ? decoder.operand(1).bits : 0;
  if (field == map_fields.end() || element >= field->count) decoder.refuse();
  const auto space = modifiers.take_space();
  auto& instruction =
      decoder.emit(replace_field, {},
                   {decoder.emit_address(decoder.operand(0), space), decoder.constant(element),
                    decoder.input(decoder.operand(decoder.operand_count() - 1))});
  instruction.access = {.space = space, .kind = Access::Kind::write};
  instruction.immediate = field - map_fields.begin();
}

}  // namespace cukiln::detail::emulator
