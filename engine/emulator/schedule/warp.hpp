#pragma once

#include <array>
#include <deque>
#include <vector>

#include "emulator/code.hpp"
#include "emulator/definedness/definedness.hpp"

namespace cukiln::detail::emulator {

class Block;

/// One call, made together by some lanes of a warp.
struct Frame {
  const Function* function = nullptr;
  Frame* caller = nullptr;
  const Instruction* resume = nullptr;  ///< In the caller, after the call.
  int depth = 0;
  std::uint32_t local_bytes = 0;  ///< With the room for alloca.
  std::uint32_t stack_bytes = 0;  ///< A thread, with those of the callers.
  Lanes lanes = 0;                ///< Those that have not yet left it.
  std::vector<Row> registers;
  std::vector<std::byte> memory;

  // For checked code.
  RegisterTaints taints;
  std::unique_ptr<Definedness> definedness;
  /// For each register, which group of wgmma it awaits, from 1 on. Empty if none does.
  std::vector<std::uint32_t> awaited_groups;
  std::uint32_t gpu_stack_bytes = 0;
  bool is_recursive = false;  ///< It, or one of its callers, repeats an earlier function.

  std::uint32_t stride() const { return function->parameter_bytes + local_bytes; }
  std::byte* at(int lane, Span span) { return memory.data() + lane * stride() + span.offset; }
  const Row& row(Slot slot) const {
    return is_register(slot) ? registers[slot] : function->constants[slot & ~constant_bit];
  }
};

/// Lanes that are at the same point of the same call.
struct Strand {
  Frame* frame = nullptr;
  const Instruction* next = nullptr;
  Lanes lanes = 0;

  /// Of a strand that is running or waiting, the instruction that it is in.
  const Instruction& instruction() const { return next[-1]; }
  const Row& input(int index) const {
    return frame->row(instruction().operands[instruction().outputs + index]);
  }
  Row& output(int index) const { return frame->registers[instruction().operands[index]]; }
};

/// What the lanes of a shuffle, a vote or the like compute once they have met.
struct Meeting {
  Lanes lanes;
  std::array<const Row*, 3> inputs;
  std::array<Row, 2> outputs;
};
using Collective = void (*)(Meeting& meeting);

/// Runs 32 threads, as many at a time as are at the same instruction.
///
/// The strand that is furthest behind runs first, and code is laid out with each loop in one
/// piece, so strands catch up with each other and merge. A strand that seems to be waiting for
/// another thread rests until the next turn, so every thread makes progress.
class Warp {
 public:
  static constexpr int barrier_count = 16;

  Warp(Block& block, unsigned index);

  // For the block.
  void start(const Function& kernel, Lanes lanes);
  /// Runs until no strand can or should go on. Returns whether one rested.
  bool run_turn();
  Lanes live() const { return live_; }
  const std::vector<Strand>& ready() const { return ready_; }
  /// The strands at one of the block's barriers.
  const std::vector<Strand>& at_barrier(int barrier) const { return at_barrier_[barrier]; }
  void leave_barrier(int barrier);
  struct Appointment {
    Strand strand;
    Lanes members;
    Collective collective;
  };
  const std::vector<Appointment>& appointments() const { return appointments_; }

  /// A strand that tries its instruction again in each turn.
  struct Parked {
    Strand strand;
    const char* awaited;
  };
  const std::vector<Parked>& parked() const { return parked_; }
  /// Whether all that could run did nothing in the last turn but wait in vain at an mbarrier.
  bool is_stalled() const;

  /// How far the warp is in what it does together with others.
  struct Counts {
    std::uint32_t committed_products = 0;  ///< Groups of wgmma.
    Lanes at_cluster_barrier = 0;          ///< Those that have arrived in this phase.
  };
  Counts& counts() { return counts_; }
  const Counts& counts() const { return counts_; }

  // For instructions.
  Block& block() const { return block_; }
  unsigned index() const { return index_; }
  const Strand& strand() const { return strand_; }
  Frame& frame() const { return *strand_.frame; }
  Site site() const { return strand_.instruction().site; }
  const Row& row(Slot slot) const {
    return (is_register(slot) ? registers_ : constants_)[slot & ~constant_bit];
  }
  const Row& input(const Instruction& instruction, std::size_t index) const {
    return row(instruction.operands[instruction.outputs + index]);
  }
  Row& output(const Instruction& instruction, std::size_t index) const {
    return registers_[instruction.operands[index]];
  }

  const Row& thread_indices(std::size_t axis) const { return thread_indices_[axis]; }
  /// `fill_lanes`, in vector instructions.
  void fill(Row& row, Lanes lanes, std::uint64_t value) const { fill_(row, lanes, value); }

  void jump(Lanes lanes, std::uint64_t target);
  /// Returns the new frame, in which the lanes go on.
  Frame& call(Lanes lanes, const Function& callee);
  void return_to_caller(Lanes lanes);
  void exit(Lanes lanes);
  /// `members` is each lane's mask. The collective runs once all the live lanes in it have come.
  void meet(Lanes lanes, const Row& members, Collective collective);
  void wait_at_barrier(Lanes lanes, int barrier);
  void park(Lanes lanes, const char* awaited);
  void note_vain_wait(Lanes lanes) { vain_waiters_ |= lanes; }
  /// Says that the running strand did what a thread does while it waits for another.
  void note_polling();

 private:
  bool choose_strand(Lanes rested);
  template <class Run>
  void run_strand(const Run& run);
  /// Takes lanes out of the running strand, which then stops.
  Strand detach(Lanes lanes);
  void make_ready(Strand strand);
  void spend(Lanes lanes);
  Frame& open_frame(const Function& function, Frame* caller, Lanes lanes);
  void check_frame(Frame& frame, std::size_t bytes);
  void leave_frame(Frame& frame, Lanes lanes);
  void hold_meeting(std::span<const Strand> strands, Collective collective);
  void keep_appointments(Lanes members, Collective collective);
  void arrive_if_complete(int barrier);

  Strand strand_;
  const Instruction* stop_ = nullptr;
  Row* registers_ = nullptr;
  const Row* constants_ = nullptr;

  Lanes (*lanes_where_)(const Row& predicate);
  void (*fill_)(Row& row, Lanes lanes, std::uint64_t value);

  Block& block_;
  unsigned index_;
  Lanes live_ = 0;
  std::vector<Strand> ready_;
  std::vector<Appointment> appointments_;
  std::array<std::vector<Strand>, barrier_count> at_barrier_;
  std::uint32_t barriers_reached_ = 0;  // By all the live lanes.

  std::vector<Parked> parked_;
  Lanes vain_waiters_ = 0;
  Counts counts_;

  int budget_ = 0;
  Lanes spent_by_ = 0;
  bool polled_ = false;
  unsigned long_turns_ = 0;

  std::deque<Frame> frames_;
  std::vector<Frame*> free_frames_;
  std::array<Row, 3> thread_indices_;
};

}  // namespace cukiln::detail::emulator
