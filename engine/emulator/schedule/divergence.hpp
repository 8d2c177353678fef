#pragma once

#include <set>
#include <span>

#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {

/// Finds threads of a checked block that meet, but do not agree on where or with whom.
class DivergenceCheck {
 public:
  /// For a warp that has just come to a barrier. `earlier` is one that waits there, or null.
  void check_barrier(const Warp& warp, int barrier, const Warp* earlier);
  /// The running strand's lanes, in groups that each name one mask.
  static void check_masks(const Warp& warp, std::span<const std::pair<Lanes, Lanes>> tiles);
  /// For a block that cannot go on.
  static void check_appointments(const Block& block);

 private:
  void require_same_place(const Warp& warp, const Strand& strand, const Warp& other_warp,
                          const Strand& other);

  /// The compiler may make several instructions of one call.
  std::set<std::pair<const Instruction*, const Instruction*>> alike_;
};

}  // namespace cukiln::detail::emulator
