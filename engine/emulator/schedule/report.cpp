#include "emulator/schedule/report.hpp"

#include <algorithm>

#include "device/bad_access.hpp"
#include "diagnostics/text.hpp"
#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

/// An instruction, and then the calls that led to it.
std::vector<Site> call_stack(const Instruction& instruction, const Frame* frame) {
  std::vector<Site> sites{instruction.site};
  for (; frame->caller != nullptr; frame = frame->caller) sites.push_back(frame->resume[-1].site);
  return sites;
}

[[noreturn]] void fail_at(const Warp& warp, int lane, const std::vector<Site>& stack,
                          Diagnostic diagnostic) {
  const auto& grid = warp.block().grid();
  diagnostic.notes.insert(diagnostic.notes.begin(), name_culprit(warp, lane));
  fail(grid.program.blame(stack, std::move(diagnostic)));
}

/// The threads of a block that wait for the same thing at the same instruction.
struct Queue {
  const Warp* warp;
  Strand strand;
  std::string awaited;
  int threads;
};

std::vector<Queue> queues_in(const Block& block) {
  std::vector<Queue> queues;
  const auto add = [&queues](const Warp& warp, const Strand& strand, const std::string& awaited) {
    auto queue = std::find_if(queues.begin(), queues.end(), [&](const Queue& other) {
      return other.strand.next == strand.next && other.awaited == awaited;
    });
    if (queue == queues.end()) queue = queues.insert(queue, {&warp, strand, awaited, 0});
    queue->threads += std::popcount(strand.lanes);
  };
  for (const auto& warp : block.warps()) {
    for (const auto& appointment : warp.appointments())
      add(warp, appointment.strand, fmt::format("the lanes in mask {:#010x}", appointment.members));
    for (const auto& [strand, awaited] : warp.parked()) add(warp, strand, awaited);
    for (int barrier = 0; barrier < Warp::barrier_count; ++barrier) {
      for (const auto& strand : warp.at_barrier(barrier)) {
        const auto count = static_cast<std::uint32_t>(strand.input(1)[first_of(strand.lanes)]);
        add(warp, strand,
            fmt::format("{} at barrier {}",
                        count != 0 ? counted(count, "thread") : "the whole block", barrier));
      }
    }
  }
  return queues;
}

std::vector<std::string> describe_queues(const Block& block, const std::vector<Queue>& queues) {
  std::vector<std::string> notes;
  for (const auto& [warp, strand, awaited, threads] : queues) {
    if (notes.size() == 8) break;
    const auto place = block.grid().program.place(emulator::call_stack(strand));
    notes.push_back(fmt::format("{}: {} waiting for {}", to_string(place),
                                counted(threads, "thread"), awaited));
  }
  return notes;
}

}  // namespace

std::string name_thread(const Grid& grid, std::uint64_t block, std::uint64_t thread) {
  return detail::name_thread(position_in(grid.shape.grid, block),
                             position_in(grid.shape.block, thread));
}

std::string name_culprit(const Warp& warp, int lane) {
  const auto& grid = warp.block().grid();
  return detail::name_culprit(grid.name, position_in(grid.shape.grid, warp.block().index()),
                              position_in(grid.shape.block, warp.index() * warp_size + lane));
}

CallStack call_stack(const Strand& strand) {
  return call_stack(strand.instruction(), strand.frame);
}

void note_seed(Diagnostic& diagnostic, std::uint64_t seed) {
  if (seed == 0) return;
  auto note = fmt::format("CUKILN_SEED={} repeats this schedule", seed);
  auto& notes = diagnostic.notes;
  if (notes.empty() || notes.back() != note) notes.push_back(std::move(note));
}

void fail_at(const Warp& warp, const Strand& strand, Diagnostic diagnostic) {
  fail_at(warp, first_of(strand.lanes), call_stack(strand), std::move(diagnostic));
}

void fail_in(const Warp& warp, int lane, Diagnostic diagnostic) {
  fail_at(warp, lane, call_stack(warp.strand().instruction(), &warp.frame()),
          std::move(diagnostic));
}

void fail_stack_overflow(const Warp& warp, int lane) {
  fail_in(warp, lane,
          {.code = code::stack_overflow,
           .message = fmt::format("the stack overflows, {} deep with {} of local variables",
                                  counted(warp.frame().depth + 1, "call"),
                                  counted(warp.frame().stack_bytes, "byte")),
           .fix = "end the recursion sooner, or make it a loop"});
}

void fail_gpu_stack(const Warp& warp, const Frame& opened) {
  fail_in(warp, first_of(opened.lanes),
          {.code = code::stack_overflow,
           .message =
               fmt::format("the stack overflows, {} deep: it takes {}, and a thread has {}",
                           counted(opened.depth, "call"), counted(opened.gpu_stack_bytes, "byte"),
                           warp.block().grid().machine.stack_bytes),
           .notes = {fmt::format("this call takes {} on the GPU",
                                 counted(opened.function->gpu_frame_bytes, "byte"))},
           .fix = "make the recursion a loop, or raise DeviceLimits::stack_bytes (--stack)"});
}

void fail_outside_mask(const Warp& warp, int lane, Lanes mask) {
  fail_in(
      warp, lane,
      {.code = code::kernel_fault,
       .message = fmt::format(
           "lane {} runs a warp-wide operation whose mask, {:#010x}, leaves it out", lane, mask),
       .fix = "name in the mask every lane that makes the call"});
}

void fail_deadlock(const Block& block) {
  const auto queues = queues_in(block);
  const auto& first = queues.at(0);
  fail_at(*first.warp, first.strand,
          {.code = code::deadlock,
           .message = fmt::format("this waits for {}, but the others never come", first.awaited),
           .notes = describe_queues(block, queues),
           .fix = "make every thread that a barrier or a mask names reach it"});
}

void fail_timeout(const Block& block) {
  const auto& grid = block.grid();
  Diagnostic timeout{.code = code::timeout,
                     .message = fmt::format("'{}' was stopped at the time limit of {} s", grid.name,
                                            static_cast<double>(grid.time_limit.count()) / 1000),
                     .notes = describe_queues(block, queues_in(block)),
                     .fix =
                         "look for a loop that never ends, or raise "
                         "EngineOptions::launch_timeout_seconds (--timeout)"};
  for (const auto& warp : block.warps()) {
    if (warp.ready().empty()) continue;
    const auto& strand = warp.ready().front();
    fail_at(warp, first_of(strand.lanes), call_stack(*strand.next, strand.frame),
            std::move(timeout));
  }
  timeout.notes.push_back(
      fmt::format("it had reached block {} of {}", block.index(), volume(grid.shape.grid)));
  fail(grid.program.blame({grid.kernel.entry->code.front().site}, std::move(timeout)));
}

}  // namespace cukiln::detail::emulator
