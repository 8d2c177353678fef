#include "emulator/arithmetic/values.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"
#include "emulator/schedule/warp.hpp"

// The half of Warp in which lanes wait for each other: at collectives and at barriers.
namespace cukiln::detail::emulator {

void Warp::meet(Lanes lanes, const Row& members, Collective collective) {
  // Each tile of the warp may name its own members. They are sorted out first, since a result
  // may overwrite the masks.
  std::array<std::pair<Lanes, Lanes>, warp_size> tiles;
  std::size_t count = 0;
  while (lanes != 0) {
    const auto mask = static_cast<Lanes>(members[first_of(lanes)]);
    const Lanes tile = lanes_holding(members, lanes, mask);
    if ((tile & ~mask) != 0) fail_outside_mask(*this, first_of(tile & ~mask), mask);
    tiles[count++] = {mask, tile};
    lanes &= ~tile;
  }
  if (count > 1 && block_.checks() != nullptr)
    DivergenceCheck::check_masks(*this, std::span(tiles).first(count));
  for (const auto& [mask, tile] : std::span(tiles).first(count)) {
    if (tile == (mask & live_)) {
      const Strand together{strand_.frame, strand_.next, tile};
      hold_meeting({&together, 1}, collective);
    } else {
      appointments_.push_back({detach(tile), mask, collective});
      keep_appointments(mask, collective);
    }
  }
}

// Lanes meet from different instructions too, if those are alike and name the same members.
void Warp::keep_appointments(Lanes members, Collective collective) {
  const auto matches = [&](const Appointment& appointment) {
    return appointment.members == members && appointment.collective == collective;
  };
  std::array<Strand, warp_size> strands;
  std::size_t count = 0;
  Lanes present = 0;
  for (const auto& appointment : appointments_) {
    if (!matches(appointment)) continue;
    strands[count++] = appointment.strand;
    present |= appointment.strand.lanes;
  }
  if (count == 0 || present != (members & live_)) return;
  std::erase_if(appointments_, matches);
  hold_meeting({strands.data(), count}, collective);
  for (std::size_t i = 0; i < count; ++i) make_ready(strands[i]);
}

void Warp::hold_meeting(std::span<const Strand> strands, Collective collective) {
  const auto& instruction = strands[0].instruction();
  Meeting meeting;
  meeting.lanes = 0;
  for (const auto& strand : strands) meeting.lanes |= strand.lanes;
  std::array<Row, 3> gathered;
  for (int i = 0; i + 1 < instruction.inputs; ++i) {  // The last input is the mask.
    meeting.inputs[i] = strands.size() == 1 ? &strands[0].input(i) : &gathered[i];
    if (strands.size() == 1) continue;
    for (const auto& strand : strands)
      for_each(strand.lanes, [&](int lane) { gathered[i][lane] = strand.input(i)[lane]; });
  }
  collective(meeting);
  if (auto* checks = block_.checks()) {
    checks->taints.follow(*this, strands, collective, meeting);
    // Only __syncwarp, which has no result, orders memory.
    auto& ordering = checks->races.ordering();
    instruction.outputs == 0 ? ordering.synchronize_warp(index_, meeting.lanes)
                             : ordering.pass_on(index_, meeting.lanes);
  }
  for (const auto& strand : strands) {
    for (int i = 0; i < instruction.outputs; ++i) {
      auto& output = strand.output(i);
      for_each(strand.lanes, [&](int lane) { output[lane] = meeting.outputs[i][lane]; });
    }
  }
}

void Warp::wait_at_barrier(Lanes lanes, int barrier) {
  at_barrier_[barrier].push_back(detach(lanes));
  arrive_if_complete(barrier);
}

void Warp::park(Lanes lanes, const char* awaited) {
  parked_.push_back({detach(lanes), awaited});
}

bool Warp::is_stalled() const {
  return std::all_of(ready_.begin(), ready_.end(),
                     [this](const Strand& strand) { return (strand.lanes & ~vain_waiters_) == 0; });
}

// A barrier counts warps, each once all its live lanes have come.
void Warp::arrive_if_complete(int barrier) {
  Lanes present = 0;
  for (const auto& strand : at_barrier_[barrier]) present |= strand.lanes;
  if (present != live_ || (barriers_reached_ & only(barrier)) != 0) return;
  barriers_reached_ |= only(barrier);
  block_.arrive(*this, barrier);
}

void Warp::leave_barrier(int barrier) {
  for (const auto& strand : at_barrier_[barrier]) make_ready(strand);
  at_barrier_[barrier].clear();
  barriers_reached_ &= ~only(barrier);
}

}  // namespace cukiln::detail::emulator
