#include <chrono>

#include "emulator/instructions/families.hpp"
#include "emulator/schedule/cluster.hpp"

namespace cukiln::detail::emulator {
namespace {

/// `immediate` is the axis: 0 for .x.
void thread_index(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& indices = warp.thread_indices(self.immediate);
  set_lanes(warp.output(self, 0), lanes, [&indices](int lane) { return indices[lane]; });
}

template <auto of_lane>
void by_lane(Warp& warp, const Instruction& self, Lanes lanes) {
  auto& output = warp.output(self, 0);
  for_each(lanes, [&](int lane) { output[lane] = of_lane(lane); });
}

/// What is the same for the whole warp.
struct WarpConstants {
  Warp& warp;
  const Block& block;
  const Grid& grid;
  std::size_t axis;

  U32 cluster() const { return grid.cluster_extent()[axis]; }
  /// The clock runs at 1 GHz of the host's time. A kernel that reads it may be waiting.
  U64 nanoseconds() const {
    warp.note_polling();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
};

template <auto of_warp>
void by_warp(Warp& warp, const Instruction& self, Lanes lanes) {
  const U64 value = of_warp(WarpConstants{warp, warp.block(), warp.block().grid(), self.immediate});
  warp.fill(warp.output(self, 0), lanes, value);
}

struct SpecialRow {
  std::string_view name;
  Handler handler;
};

using At = const WarpConstants&;

U64 upper_word(U64 value) {
  return value >> 32;
}

constexpr auto special_rows = std::to_array<SpecialRow>({
    {"%ntid", by_warp<[](At at) { return at.grid.shape.block[at.axis]; }>},
    {"%ctaid", by_warp<[](At at) { return at.block.position()[at.axis]; }>},
    {"%nctaid", by_warp<[](At at) { return at.grid.shape.grid[at.axis]; }>},
    {"%is_explicit_cluster", by_warp<[](At at) { return at.grid.shape.cluster[0] != 0; }>},
    {"%clusterid", by_warp<[](At at) { return at.block.position()[at.axis] / at.cluster(); }>},
    {"%nclusterid", by_warp<[](At at) { return at.grid.shape.grid[at.axis] / at.cluster(); }>},
    {"%cluster_ctaid", by_warp<[](At at) { return at.block.position()[at.axis] % at.cluster(); }>},
    {"%cluster_nctaid", by_warp<[](At at) { return at.cluster(); }>},
    {"%cluster_ctarank", by_warp<[](At at) { return at.block.rank(); }>},
    {"%cluster_nctarank", by_warp<[](At at) { return at.block.cluster().size(); }>},
    {"%laneid", by_lane<[](int lane) { return lane; }>},
    {"%lanemask_eq", by_lane<[](int lane) { return only(lane); }>},
    {"%lanemask_lt", by_lane<[](int lane) { return only(lane) - 1; }>},
    {"%lanemask_le", by_lane<[](int lane) { return only(lane) * 2 - 1; }>},
    {"%lanemask_gt", by_lane<[](int lane) { return ~(only(lane) * 2 - 1); }>},
    {"%lanemask_ge", by_lane<[](int lane) { return ~(only(lane) - 1); }>},
    {"WARP_SZ", by_warp<[](At) { return warp_size; }>},
    {"%warpid", by_warp<[](At at) { return at.warp.index(); }>},
    {"%nwarpid", by_warp<[](At at) {
       return at.grid.machine.specification.threads_per_multiprocessor / warp_size;
     }>},
    {"%smid", by_warp<[](At at) {
       return at.block.index() % at.grid.machine.specification.multiprocessors;
     }>},
    {"%nsmid", by_warp<[](At at) { return at.grid.machine.specification.multiprocessors; }>},
    {"%gridid", by_warp<[](At at) { return at.grid.machine.launches; }>},
    {"%clock", by_warp<[](At at) { return at.nanoseconds(); }>},
    {"%clock64", by_warp<[](At at) { return at.nanoseconds(); }>},
    {"%clock_hi", by_warp<[](At at) { return upper_word(at.nanoseconds()); }>},
    {"%globaltimer", by_warp<[](At at) { return at.nanoseconds(); }>},
    {"%globaltimer_lo", by_warp<[](At at) { return at.nanoseconds(); }>},
    {"%globaltimer_hi", by_warp<[](At at) { return upper_word(at.nanoseconds()); }>},
    {"%dynamic_smem_size", by_warp<[](At at) { return at.grid.shape.shared_bytes; }>},
    // What cooperative groups expects of the driver.
    {"%envreg1", by_warp<[](At at) { return upper_word(at.grid.workspace); }>},
    {"%envreg2", by_warp<[](At at) { return at.grid.workspace; }>},
    {"%reserved_smem_offset_1",
     by_warp<[](At at) { return at.block.shared_address(reserved_shared_bay); }>},
});

}  // namespace

Handler shared_address_handler() {
  return by_warp<[](At at) { return at.block.shared_address(at.axis); }>;
}

Slot special_register(Decoder& decoder, const ptx::Operand& operand) {
  const auto axis =
      operand.suffix.size() == 2 ? std::string_view("xyz").find(operand.suffix[1]) : 0;
  if (operand.name == "%envreg1") decoder.global().reads_workspace = true;
  if (operand.name == "%tid" && axis < 3)
    return decoder.emit_value(vectorized<thread_index>.chosen(), {}, axis);
  for (const auto& row : special_rows) {
    if (row.name == operand.name && axis < 3) return decoder.emit_value(row.handler, {}, axis);
  }
  decoder.refuse(fmt::format("'{}' with the special register {}{}", decoder.opcode(), operand.name,
                             operand.suffix));
}

}  // namespace cukiln::detail::emulator
