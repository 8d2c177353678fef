#pragma once

#include <span>
#include <unordered_map>

#include "emulator/definedness/causes.hpp"
#include "emulator/definedness/definedness.hpp"
#include "emulator/memory/accessor.hpp"

namespace cukiln::detail::emulator {

/// Follows undefined values through the threads of one block.
class TaintTracker {
 public:
  // In registers.cpp.
  /// Runs an instruction for the running strand, of which `lanes` pass the guard.
  [[gnu::always_inline]] void run(Warp& warp, const Instruction& self, Lanes lanes) {
    if (warp.frame().taints.had_any() || self.spread >= Spread::parameter)
      return run_with_taints(warp, self, lanes);
    if (lanes == 0) return;
    self.run(warp, self, lanes);
    if (transit_.lanes != 0) unpack(warp.frame(), self, lanes);
  }

  // In meetings.cpp.
  /// Before the results of a meeting are written.
  void follow(Warp& warp, std::span<const Strand> strands, Collective collective,
              const Meeting& meeting);

  // In accesses.cpp.
  /// One lane's access at `offset` in the target. What it reads goes to `position` of its transit.
  [[gnu::always_inline]] void follow(Warp& warp, int lane, Access access, const Referent& target,
                                     std::uint64_t offset, std::size_t position) {
    const auto at = target.shadow_offset + lane * target.lane_stride + offset;
    if (access.kind != Access::Kind::write) {
      if (!target.definedness->is_defined(at, access.bytes)) [[unlikely]]
        read(warp, lane, access, target, offset, position);
    } else if ((transit_.lanes & only(lane)) == 0) {
      target.definedness->define(at, access.bytes);
    } else {
      write(warp, lane, access, target, offset);
    }
  }
  bool has_any_in_transit() const { return transit_.lanes != 0; }
  /// For what has been read and goes into no register. All its undefined bytes count as one.
  Taint in_transit(int lane, std::size_t first, std::size_t bytes) const;
  void clear_transit() { transit_.lanes = 0; }
  /// A lookup reads each texel to this position, after the four words that are its results.
  static constexpr std::size_t texel_position = 16;
  /// A channel of that texel goes into one of the results, as it is or through arithmetic.
  void pass_channel(int lane, Span channel, std::size_t result, bool is_copy);
  void drop_texel(int lane);
  /// Like `follow`, for a whole row of global memory. Returns false unless all of it is defined.
  bool follow_row(Access access, const Referent& target, std::uint64_t offset);
  /// For the arguments of printf and its like.
  void require_defined(Warp& warp, int lane, Access access, const Referent& target,
                       std::uint64_t offset);
  /// The arguments or the results of a call.
  static void copy(Frame& from, Span source, Frame& to, Span target, int lane);
  /// For the running strand's call of malloc.
  const Cause& allocation(Warp& warp);

 private:
  void run_with_taints(Warp& warp, const Instruction& self, Lanes lanes);
  void move_parameter(Warp& warp, const Instruction& self, Lanes lanes);
  void pack(Frame& frame, const Instruction& self, int first_input, Lanes lanes);
  void unpack(Frame& frame, const Instruction& self, Lanes lanes);
  void read(Warp& warp, int lane, Access access, const Referent& target, std::uint64_t offset,
            std::size_t position);
  void write(Warp& warp, int lane, Access access, const Referent& target, std::uint64_t offset);

  /// The cause at a strand's instruction. `make` is called only the first time for each `details`.
  template <class Make>
  const Cause* cause_at(const Strand& strand, std::initializer_list<std::uint64_t> details,
                        const Make& make) {
    auto& known = causes_[key_of(strand, details)];
    if (known == nullptr) known = make();
    return known;
  }
  const Cause* plain_cause(Warp& warp, const Strand& strand, Cause::Kind kind);
  std::uint64_t key_of(const Strand& strand, std::initializer_list<std::uint64_t> details);

  TaintsInTransit transit_;
  std::unordered_map<std::uint64_t, const Cause*> causes_;
};

}  // namespace cukiln::detail::emulator
