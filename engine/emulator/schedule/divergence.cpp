#include "emulator/schedule/divergence.hpp"

#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

std::string thread_at(const Warp& warp, const Strand& strand) {
  const auto& grid = warp.block().grid();
  return fmt::format(
      "{} is at {}",
      name_thread(grid, warp.block().index(), warp.index() * warp_size + first_of(strand.lanes)),
      to_string(grid.program.place(call_stack(strand))));
}

[[noreturn]] void fail_masks(const Warp& warp, const Strand& strand, Lanes mask,
                             const Strand& other, Lanes other_mask) {
  fail_at(warp, strand,
          {.code = code::divergent_barrier,
           .message = fmt::format("this has the mask {:#010x}, but lane {} gives {:#010x}", mask,
                                  first_of(other.lanes), other_mask),
           .notes = {thread_at(warp, other)},
           .fix = "give the same mask in all the lanes that it names"});
}

}  // namespace

void DivergenceCheck::require_same_place(const Warp& warp, const Strand& strand,
                                         const Warp& other_warp, const Strand& other) {
  if (strand.next == other.next || !strand.instruction().is_aligned ||
      !other.instruction().is_aligned || !alike_.emplace(strand.next, other.next).second)
    return;
  const auto& program = warp.block().grid().program;
  const auto here = program.blame({strand.instruction().site}, {});
  const auto there = program.blame({other.instruction().site}, {});
  if (std::tie(here.file, here.line, here.column, here.notes) ==
      std::tie(there.file, there.line, there.column, there.notes))
    return;
  fail_at(warp, strand,
          {.code = code::divergent_barrier,
           .message = "threads of one block wait at this barrier and at another",
           .notes = {thread_at(other_warp, other)},
           .fix = "have all threads that have not exited reach the same __syncthreads()"});
}

void DivergenceCheck::check_barrier(const Warp& warp, int barrier, const Warp* earlier) {
  const auto& strands = warp.at_barrier(barrier);
  for (const auto& strand : strands) require_same_place(warp, strand, warp, strands.front());
  // PTX lets whole warps meet from different places, but __syncthreads does not.
  const auto is_of_block = [](const Strand& strand) {
    return static_cast<std::uint32_t>(strand.input(1)[first_of(strand.lanes)]) == 0;
  };
  if (earlier != nullptr && barrier == 0 && is_of_block(strands.front()))
    require_same_place(warp, strands.front(), *earlier, earlier->at_barrier(barrier).front());
}

void DivergenceCheck::check_masks(const Warp& warp,
                                  std::span<const std::pair<Lanes, Lanes>> tiles) {
  const auto part = [&warp](Lanes lanes) {
    return Strand{&warp.frame(), warp.strand().next, lanes};
  };
  for (const auto& [mask, lanes] : tiles) {
    for (const auto& [other_mask, others] : tiles) {
      if (other_mask != mask && (others & mask) != 0)
        fail_masks(warp, part(lanes), mask, part(others & mask), other_mask);
    }
  }
}

void DivergenceCheck::check_appointments(const Block& block) {
  for (const auto& warp : block.warps()) {
    for (const auto& one : warp.appointments()) {
      for (auto other : warp.appointments()) {
        other.strand.lanes &= one.members;
        if (other.members != one.members && other.strand.lanes != 0)
          fail_masks(warp, one.strand, one.members, other.strand, other.members);
      }
    }
  }
}

}  // namespace cukiln::detail::emulator
