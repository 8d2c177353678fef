#include "emulator/schedule/warp.hpp"

#include <algorithm>
#include <utility>

#include "emulator/matrices/accumulators.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"
#include "emulator/vectors.hpp"

namespace cukiln::detail::emulator {
namespace {

/// A turn is this many calls and backward jumps.
constexpr int turn_budget = 4096;
/// Of Grid::while_looping.
constexpr int spent_between_calls = 256;
constexpr int polling_cost = turn_budget / 8;
/// A loop that waits without any sign of it still rests once in so many turns.
constexpr unsigned turns_between_rests = 64;

Lanes lanes_where(const Row& predicate) {
  std::uint64_t lanes = 0;
  for (int lane = 0; lane < warp_size; ++lane) lanes |= -(predicate[lane] & 1) & lane_bits[lane];
  return static_cast<Lanes>(lanes);
}

bool is_behind(const Strand& a, const Strand& b) {
  if (a.frame == b.frame) return a.next < b.next;
  return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth : a.lanes < b.lanes;
}

}  // namespace

Warp::Warp(Block& block, unsigned index)
    : lanes_where_(vectorized<lanes_where>.chosen()),
      fill_(vectorized<fill_lanes>.chosen()),
      block_(block),
      index_(index) {
  const auto& extent = block.grid().shape.block;
  auto position = position_in(extent, std::uint64_t{index} * warp_size);
  for (int lane = 0; lane < warp_size; ++lane) {
    for (std::size_t axis = 0; axis < 3; ++axis) thread_indices_[axis][lane] = position[axis];
    for (std::size_t axis = 0; axis < 3 && ++position[axis] == extent[axis]; ++axis)
      position[axis] = 0;
  }
}

void Warp::start(const Function& kernel, Lanes lanes) {
  counts_ = {};
  live_ = lanes;
  budget_ = turn_budget;
  polled_ = false;
  make_ready({&open_frame(kernel, nullptr, lanes), kernel.code.data(), lanes});
}

template <class Run>
void Warp::run_strand(const Run& run) {
  while (strand_.next != stop_) {
    const auto& instruction = *strand_.next++;
    Lanes lanes = strand_.lanes;
    if (instruction.guard != no_slot)
      lanes &= lanes_where_(row(instruction.guard)) ^ instruction.guard_flip;
    run(instruction, lanes);
  }
}

bool Warp::run_turn() {
  Lanes rested = 0;
  vain_waiters_ = 0;
  for (const auto& [strand, awaited] : parked_)
    make_ready({strand.frame, strand.next - 1, strand.lanes});
  parked_.clear();
  while (choose_strand(rested)) {
    if (auto* checks = block_.checks()) {
      run_strand([&](const Instruction& next, Lanes lanes) {
        if (!frame().awaited_groups.empty()) watch_accumulators(*this, next, lanes);
        checks->taints.run(*this, next, lanes);
      });
    } else {
      run_strand([this](const Instruction& next, Lanes lanes) {
        if (lanes != 0) next.run(*this, next, lanes);
      });
    }
    make_ready(std::exchange(strand_, {}));
    if (spent_by_ == 0) continue;
    const Lanes spender = std::exchange(spent_by_, 0);
    budget_ = turn_budget;
    if (!std::exchange(polled_, false) && rested == 0 && ++long_turns_ % turns_between_rests != 0)
      break;
    rested |= spender;
  }
  return rested != 0;
}

bool Warp::choose_strand(Lanes rested) {
  Strand* best = nullptr;
  for (auto& strand : ready_) {
    if ((strand.lanes & ~rested) != 0 && (best == nullptr || is_behind(strand, *best)))
      best = &strand;
  }
  if (best == nullptr) return false;
  // Mostly the one behind still comes first, or the strands would seldom merge again.
  if (auto* random = block_.random();
      random != nullptr && ready_.size() > 1 && (*random)() % 2 == 0) {
    if (auto& any = ready_[(*random)() % ready_.size()]; (any.lanes & ~rested) != 0) best = &any;
  }
  strand_ = std::exchange(*best, ready_.back());
  ready_.pop_back();
  registers_ = strand_.frame->registers.data();
  constants_ = strand_.frame->function->constants.data();
  stop_ = nullptr;
  for (const auto& other : ready_) {
    if (other.frame == strand_.frame && other.next > strand_.next &&
        (stop_ == nullptr || other.next < stop_)) {
      stop_ = other.next;
    }
  }
  return true;
}

Strand Warp::detach(Lanes lanes) {
  strand_.lanes &= ~lanes;
  stop_ = strand_.next;
  return {strand_.frame, strand_.next, lanes};
}

void Warp::make_ready(Strand strand) {
  if (strand.lanes == 0) return;
  stop_ = strand_.next;
  for (auto& other : ready_) {
    if (other.frame != strand.frame || other.next != strand.next) continue;
    other.lanes |= strand.lanes;
    return;
  }
  ready_.push_back(strand);
}

void Warp::spend(Lanes lanes) {
  if (--budget_ > 0 && budget_ % spent_between_calls != 0) [[likely]]
    return;
  if (budget_ <= 0) spent_by_ = lanes;
  block_.grid().while_looping();
}

void Warp::note_polling() {
  polled_ = true;
  budget_ = std::max(budget_ - polling_cost, 0);
}

void Warp::jump(Lanes lanes, std::uint64_t target) {
  const auto* next = &strand_.frame->function->code[target];
  if (next < strand_.next) spend(lanes);
  if (lanes == strand_.lanes && ready_.empty() && spent_by_ == 0) {
    strand_.next = next;
  } else {
    make_ready({detach(lanes).frame, next, lanes});
  }
}

Frame& Warp::open_frame(const Function& function, Frame* caller, Lanes lanes) {
  if (free_frames_.empty()) free_frames_.push_back(&frames_.emplace_back());
  auto& frame = *free_frames_.back();
  free_frames_.pop_back();
  frame.function = &function;
  frame.caller = caller;
  frame.depth = caller != nullptr ? caller->depth + 1 : 0;
  frame.local_bytes = function.local_bytes;
  if (function.allocates)
    frame.local_bytes += std::min<std::size_t>(block_.grid().machine.stack_bytes, max_stack_bytes);
  frame.stack_bytes = (caller != nullptr ? caller->stack_bytes : 0) + frame.local_bytes;
  frame.lanes = lanes;
  if (frame.registers.size() < function.registers) frame.registers.resize(function.registers);
  // Never empty, so that a frame without variables still has an address.
  const std::size_t bytes = frame.stride() * warp_size + 1;
  if (frame.memory.size() < bytes) frame.memory.resize(bytes, std::byte{uninitialized_byte});
  if (block_.checks() != nullptr) check_frame(frame, bytes);
  return frame;
}

void Warp::check_frame(Frame& frame, std::size_t bytes) {
  const auto& function = *frame.function;
  frame.taints.reset(function.registers);
  frame.awaited_groups.clear();
  if (!frame.definedness || frame.definedness->size() < bytes)
    frame.definedness = std::make_unique<Definedness>(bytes, false);
  frame.definedness->start_over(bytes);

  // The driver finds the stack that a kernel needs by itself, unless there is recursion.
  const auto* caller = frame.caller;
  frame.gpu_stack_bytes =
      (caller != nullptr ? caller->gpu_stack_bytes : 0) + function.gpu_frame_bytes;
  frame.is_recursive = caller != nullptr && caller->is_recursive;
  for (; caller != nullptr && !frame.is_recursive; caller = caller->caller)
    frame.is_recursive = caller->function == &function;
  if (frame.is_recursive && frame.gpu_stack_bytes > block_.grid().machine.stack_bytes)
    fail_gpu_stack(*this, frame);
}

void Warp::leave_frame(Frame& frame, Lanes lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) free_frames_.push_back(&frame);
}

Frame& Warp::call(Lanes lanes, const Function& callee) {
  if (frame().depth >= max_call_depth || frame().stack_bytes + callee.local_bytes > max_stack_bytes)
    fail_stack_overflow(*this, first_of(lanes));
  spend(lanes);
  auto& opened = open_frame(callee, strand_.frame, lanes);
  opened.resume = detach(lanes).next;
  make_ready({&opened, callee.code.data(), lanes});
  return opened;
}

void Warp::return_to_caller(Lanes lanes) {
  auto& left = *detach(lanes).frame;
  make_ready({left.caller, left.resume, lanes});
  leave_frame(left, lanes);
}

void Warp::exit(Lanes lanes) {
  for (auto* left = detach(lanes).frame; left != nullptr; left = left->caller)
    leave_frame(*left, lanes);
  live_ &= ~lanes;
  // The others no longer wait for these.
  for (const auto& appointment : std::vector(appointments_))
    keep_appointments(appointment.members, appointment.collective);
  if (live_ != 0) {
    for (int barrier = 0; barrier < barrier_count; ++barrier) arrive_if_complete(barrier);
  }
  block_.note_exit(*this);
}

}  // namespace cukiln::detail::emulator
