// How taints pass between the lanes of a warp.
#include <numeric>

#include "emulator/definedness/tracker.hpp"

namespace cukiln::detail::emulator {
namespace {

using LaneTaints = std::array<Taint, warp_size>;

/// The first result, had the first input been `values`.
Row result_for(const Row& values, Collective collective, const Meeting& meeting) {
  Meeting trial;
  trial.lanes = meeting.lanes;
  trial.inputs = meeting.inputs;
  trial.inputs[0] = &values;
  collective(trial);
  return trial.outputs[0];
}

std::uint64_t undecided_bits(const LaneTaints& votes, Collective collective,
                             const Meeting& meeting) {
  auto least = *meeting.inputs[0];
  auto most = least;
  for_each(meeting.lanes, [&](int lane) {
    if (votes[lane].bits == 0) return;
    least[lane] = 0;
    most[lane] = 1;
  });
  const int lane = first_of(meeting.lanes);
  return result_for(least, collective, meeting)[lane] ^ result_for(most, collective, meeting)[lane];
}

}  // namespace

void TaintTracker::follow(Warp& warp, std::span<const Strand> strands, Collective collective,
                          const Meeting& meeting) {
  const auto& self = strands[0].instruction();
  if (self.outputs == 0) return;
  const bool is_shuffle = self.spread == Spread::shuffles;
  Lanes tainted = 0;
  for (const auto& strand : strands) {
    for (int i = 0; i + 1 < self.inputs; ++i)
      tainted |= strand.frame->taints.lanes(strand.instruction().operands[self.outputs + i]) &
                 strand.lanes;
  }
  if (tainted == 0 && (!is_shuffle || meeting.lanes == all_lanes)) {
    for (const auto& strand : strands) {
      for (int i = 0; i < self.outputs; ++i)
        strand.frame->taints.clear(strand.instruction().operands[i], strand.lanes);
    }
    return;
  }

  LaneTaints values{};
  LaneTaints choices{};  // Of the lane to read from.
  Taint all;
  for (const auto& strand : strands) {
    for_each(strand.lanes & tainted, [&](int lane) {
      for (int i = 0; i + 1 < self.inputs; ++i) {
        const auto taint =
            strand.frame->taints.at(strand.instruction().operands[self.outputs + i], lane);
        (i == 0 ? values : choices)[lane].add(taint, taint.bits);
        all.add(taint, taint.bits);
      }
    });
  }
  all.is_computed = true;
  all.bits = self.spread == Spread::votes ? undecided_bits(values, collective, meeting) : ~0ULL;
  Row sources;  // From 1 on, as a shuffle from an absent lane gives 0.
  std::iota(sources.begin(), sources.end(), 1);
  if (is_shuffle) sources = result_for(sources, collective, meeting);

  for (const auto& strand : strands) {
    for_each(strand.lanes, [&](int lane) {
      std::array results{all, all};
      if (auto choice = choices[lane]; choice.bits != 0) {
        results.fill({~0ULL, choice.cause, choice.offset, true});
      } else if (is_shuffle && sources[lane] == 0) {
        const auto* cause = plain_cause(warp, strand, Cause::Kind::absent_lane);
        results = {Taint{~0ULL, cause, meeting.lanes | std::uint64_t(lane) << 32, true}, {}};
      } else if (is_shuffle) {
        results = {values[sources[lane] - 1], {}};
      }
      for (int i = 0; i < self.outputs; ++i)
        strand.frame->taints.set(strand.instruction().operands[i], lane, results.at(i));
    });
  }
}

}  // namespace cukiln::detail::emulator
