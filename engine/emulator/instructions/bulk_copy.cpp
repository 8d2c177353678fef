// cp.async.bulk and cp.reduce.async.bulk, of a range of bytes or of a tensor's box.
#include "diagnostics/text.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/bulk_transfer.hpp"
#include "emulator/schedule/cluster.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr auto bulk_operations = std::to_array<std::string_view>(
    {"", ".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor"});
constexpr auto bulk_types = std::to_array<std::string_view>(
    {"", ".f16", ".bf16", ".b32", ".u32", ".s32", ".b64", ".u64", ".s64", ".f32", ".f64"});

/// The `immediate` of a bulk copy.
struct BulkCopy {
  Space to;
  Space from;
  bool reaches_cluster;
  bool multicasts;
  U8 dimensions;  // 0 for a range of bytes.
  U8 operation;   // These two index the tables above.
  U8 type;
  U8 unused = 0;
};

/// Its inputs. A map takes the place of a global address, and coordinates that of the size.
enum BulkInput { target_input, source_input, barrier_input, blocks_input, extent_input };

[[noreturn]] void fail_copy(const Warp& warp, int lane, std::string message, std::string fix,
                            const char* its_code = code::kernel_fault) {
  fail_in(warp, lane, {.code = its_code, .message = std::move(message), .fix = std::move(fix)});
}

ElementReduction reduction_for(const Warp& warp, int lane, U8 number, std::string_view type) {
  if (number == 0) return nullptr;
  const auto operation = bulk_operations.at(number);
  const bool is_integer = !contains(type, "f");
  auto known = type;
  if (is_integer && is_listed(operation, ".and .or .xor"))
    known = type.ends_with("64") ? ".b64" : ".b32";
  if (operation == ".add" && type == ".s64") known = ".u64";
  const auto reduction = find_reduction(operation, known);
  if (reduction == nullptr || ptx::size_of_type(known) != ptx::size_of_type(type)) {
    fail_copy(warp, lane,
              fmt::format("TMA has no reduction {} for elements of {}", operation, type),
              "make the tensor map over elements of another type");
  }
  return reduction;
}

void check_tensor_map(const Warp& warp, int lane, const TensorMapFields& map, int dimensions) {
  bool is_sound = map.last_dimension < 5 && !map.type().empty() && map.swizzle < 4 &&
                  map.interleave < 3 && (map.interleave == 0 || map.last_dimension >= 2) &&
                  map.address % 16 == 0 && map.box[0] * ptx::size_of_type(map.type()) % 16 == 0;
  for (int i = 0; is_sound && i <= map.last_dimension; ++i)
    is_sound = map.box[i] >= 1 && map.box[i] <= 256 && map.steps[i] >= 1 && map.steps[i] <= 8;
  if (!is_sound) {
    fail_copy(warp, lane, "this copy is given something that is no tensor map of the emulator's",
              "make the map with Engine::tensor_map, and pass its address", code::invalid_handle);
  }
  if (map.last_dimension + 1 != dimensions) {
    fail_copy(warp, lane,
              fmt::format("this copy has {}, and its tensor map has {}",
                          counted(dimensions, "dimension"), map.last_dimension + 1),
              "give the instruction as many coordinates as the map has sizes");
  }
}

void check_box(const Warp& warp, int lane, const TensorBox& box, bool loads) {
  if (box.shared_address % 128 != 0) {
    fail_copy(warp, lane,
              fmt::format("the box starts {} after a multiple of 128 in shared memory",
                          counted(box.shared_address % 128, "byte")),
              "declare that memory with alignas(128)", code::misaligned_address);
  }
  const auto size = static_cast<S64>(ptx::size_of_type(box.map.type()));
  if (box.map.interleave == 0 && box.corner[0] * size % 16 != 0) {
    fail_copy(
        warp, lane,
        fmt::format("the box starts at element {} of a row, which is at no multiple of 16 bytes",
                    box.corner[0]),
        fmt::format("make the first coordinate a multiple of {}", 16 / size),
        code::misaligned_address);
  }
  if (!loads && *std::min_element(box.corner.begin(), box.corner.end()) < 0) {
    fail_copy(warp, lane, "a box that is stored has a negative coordinate",
              "start it within the tensor", code::out_of_bounds);
  }
}

/// Both return the bytes that they moved.
U32 copy_box(Warp& warp, int lane, const Instruction& self, BulkTransfer::Route route, U64 target) {
  const auto copy = from_bits<BulkCopy>(self.immediate);
  const auto source = warp.input(self, source_input)[lane];
  const bool loads = copy.from == Space::global;
  const auto map = read_tensor_map(warp, lane, loads ? source : target);
  check_tensor_map(warp, lane, map, copy.dimensions);
  TensorBox box{map, {}, static_cast<U32>(loads ? target : source)};
  for (std::size_t i = 0; i < copy.dimensions; ++i)
    box.corner.at(i) = static_cast<S32>(warp.input(self, extent_input + i)[lane]);
  check_box(warp, lane, box, loads);
  route.reduction = reduction_for(warp, lane, copy.operation, map.type());
  return transfer_box(warp, lane, route, box);
}

U32 copy_range(Warp& warp, int lane, const Instruction& self, BulkTransfer::Route route,
               U64 target) {
  const auto copy = from_bits<BulkCopy>(self.immediate);
  const auto bytes = static_cast<U32>(warp.input(self, extent_input)[lane]);
  if (bytes % BulkTransfer::chunk_bytes != 0) {
    fail_copy(warp, lane,
              fmt::format("a bulk copy has {}, which is no multiple of 16", counted(bytes, "byte")),
              "pad the data, or copy the rest another way", code::misaligned_address);
  }
  route.reduction = reduction_for(warp, lane, copy.operation, bulk_types.at(copy.type));
  route.element_bytes = ptx::size_of_type(bulk_types.at(copy.type));
  BulkTransfer transfer(warp, lane, route, BulkTransfer::chunk_bytes);
  const auto source = warp.input(self, source_input)[lane];
  for (U32 at = 0; at < bytes; at += BulkTransfer::chunk_bytes)
    transfer.move(target + at, source + at);
  return bytes;
}

void copy_in_bulk(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto copy = from_bits<BulkCopy>(self.immediate);
  const auto& block = warp.block();
  for_each(lanes, [&](int lane) {
    const auto copy_to = [&](U64 target, U64 barrier) {
      const auto bytes = (copy.dimensions > 0 ? copy_box : copy_range)(
          warp, lane, self, {copy.to, copy.from, copy.reaches_cluster}, target);
      if (copy.to == Space::shared) complete_transaction(warp, lane, Space::shared, barrier, bytes);
    };
    const auto target = warp.input(self, target_input)[lane];
    const auto barrier = warp.input(self, barrier_input)[lane];
    if (!copy.multicasts) return copy_to(target, barrier);
    const U32 blocks = static_cast<U16>(warp.input(self, blocks_input)[lane]);
    if (blocks >> block.cluster().size() != 0) {
      fail_copy(warp, lane,
                fmt::format("a multicast goes to the blocks {:#x}, and the cluster has {}", blocks,
                            counted(block.cluster().size(), "block")),
                "launch it with the cluster that the mask is for", code::out_of_bounds);
    }
    const auto& shared = block.grid().kernel.shared;
    for_each(blocks, [&](int rank) {
      copy_to(shared.with_rank(target, rank), shared.with_rank(barrier, rank));
    });
  });
}

template <std::size_t count>
U8 take_listed(Modifiers& modifiers, const std::array<std::string_view, count>& words) {
  for (std::size_t i = 1; i < count; ++i) {
    if (modifiers.take(words[i])) return i;
  }
  return 0;
}

BulkCopy take_bulk_copy(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  modifiers.take_cache_hints();
  modifiers.take_any({".reduce", ".tensor", ".tile", ".noftz", ".bulk_group", ".cta_group::1"});
  take_completion(decoder);
  const auto dimensions = modifiers.take_any({".1d", ".2d", ".3d", ".4d", ".5d"});
  return {.to = modifiers.take_space(),
          .from = modifiers.take_space(),
          .reaches_cluster = ptx::has_modifier(decoder.source(), ".shared::cluster"),
          .multicasts = modifiers.take(".multicast::cluster"),
          .dimensions = static_cast<U8>(dimensions.empty() ? 0 : dimensions[1] - '0'),
          .operation = take_listed(modifiers, bulk_operations),
          .type = take_listed(modifiers, bulk_types)};
}

}  // namespace

void decode_bulk_copy(Decoder& decoder) {
  if (decoder.modifiers().take(".prefetch")) return decode_cache_control(decoder);
  const auto copy = take_bulk_copy(decoder);
  if (!decoder.modifiers().empty()) decoder.refuse();
  Decoder::Slots inputs;
  Decoder::Slots extent;
  for (const auto space : {copy.to, copy.from}) {
    const auto& place = decoder.operand(inputs.size());
    if (copy.dimensions == 0 || space != Space::global) {
      inputs.push_back(decoder.emit_address(place, space));
      continue;
    }
    if (place.items.size() != 2) decoder.refuse();
    inputs.push_back(decoder.emit_address(
        {.kind = ptx::Operand::Kind::address, .items = {place.items[0]}, .text = place.text},
        Space::generic));
    extent = decoder.inputs(place.items[1], copy.dimensions);
  }
  std::size_t next = 2;
  if (copy.dimensions == 0) extent = {decoder.input(decoder.operand(next++))};
  inputs.push_back(copy.to == Space::shared
                       ? decoder.emit_address(decoder.operand(next++), Space::shared)
                       : decoder.constant(0));
  inputs.push_back(copy.multicasts ? decoder.input(decoder.operand(next)) : decoder.constant(0));
  inputs.insert(inputs.end(), extent.begin(), extent.end());
  decoder.emit(copy_in_bulk, {}, inputs).immediate = to_bits(copy);
}

}  // namespace cukiln::detail::emulator
