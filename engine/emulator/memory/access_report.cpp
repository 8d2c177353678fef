#include "emulator/memory/access_report.hpp"

#include "device/bad_access.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "emulator/memory/accessor.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"
#include "emulator/streams/copy_checks.hpp"

namespace cukiln::detail::emulator {
namespace {

/// The arguments that point into an allocation, or hold such a pointer.
std::vector<std::string> arguments_into(const Grid& grid, const Allocation& allocation) {
  std::vector<std::string> arguments;
  const auto& parameters = grid.kernel.entry->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    for (std::uint32_t at = 0; at + 8 <= parameters[i].size && arguments.size() < 4; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &grid.parameters[parameters[i].offset + at], 8);
      if (!allocation.holds(word, 0)) continue;
      arguments.push_back(name_pointer(i, at, parameters[i].size));
    }
  }
  return arguments;
}

std::string name_allocation(const Grid& grid, const Allocation& allocation) {
  using Kind = Allocation::Kind;
  if (allocation.kind == Kind::variable) return name_variable(".global", allocation.name);
  if (allocation.kind == Kind::heap) return "a block from malloc";
  if (allocation.kind == Kind::texture) return "a texture";
  const char* noun = allocation.kind == Kind::buffer ? "buffer" : "host buffer";
  return name_memory(noun, arguments_into(grid, allocation));
}

void locate_in_global(const Grid& grid, BadAccess& access) {
  const auto region = find_region(access.address);
  const auto allocation = region ? std::optional<Allocation>(*region) : find_freed(access.address);
  if (region && region->owner != &grid.machine) {
    access.stray = "which is in the memory of another device";
  } else if (allocation) {
    access.near = {name_allocation(grid, *allocation), allocation->size,
                   static_cast<std::int64_t>(access.address - allocation->base), !region};
  } else if (has_window(space_of(access.address))) {
    access.stray = "which is not in global memory, as the instruction requires";
  } else if (was_allocated(access.address)) {
    access.stray = "which is in memory that was freed long ago";
  } else if (access.address + (1 << 30) < std::uint64_t{2} << 30) {
    access.stray = from_null_pointer;
  } else {
    access.stray = "which is not device memory: it is a host pointer, or was never set";
  }
}

std::string name_bay(Warp& warp, Space space, std::uint32_t bay) {
  const auto& program = warp.block().grid().program;
  if (space == Space::constant) return name_variable(".const", program.constant_in(bay)->name);
  if (space == Space::shared) {
    return bay == dynamic_shared_bay    ? in_dynamic_shared_memory(0, 0).object
           : bay == reserved_shared_bay ? "the driver's shared memory"
                                        : name_variable(".shared", program.shared_symbol(bay));
  }
  if (bay == kernel_parameter_bay) return "the kernel's parameters";
  const auto* frame = &warp.frame();
  while (frame_bay(frame->depth, false) > bay) frame = frame->caller;
  const auto& symbol = frame->function->symbol;
  if (bay == frame_bay(frame->depth, true)) return name_variable(".local", symbol);
  return fmt::format("the parameters of '{}'", split_function(demangle(symbol)).name);
}

BadAccess locate_access(Warp& warp, Access access, std::uint64_t address) {
  BadAccess bad{
      .noun = name_access(access.kind == Access::Kind::read, access.kind == Access::Kind::write),
      .bytes = access.bytes,
      .address = address};
  const auto space = access.space == Space::generic ? space_of(address) : access.space;
  if (!has_window(space)) {
    locate_in_global(warp.block().grid(), bad);
    return bad;
  }
  if (const auto target = target_in_window(warp, access, address); target.data != nullptr) {
    bad.near = {name_bay(warp, space, target.bay), target.size,
                static_cast<std::int64_t>(address - target.base)};
    if (space == Space::shared && target.bay == dynamic_shared_bay)
      bad.near = in_dynamic_shared_memory(bad.near->size, bad.near->offset);
    if (target.block != nullptr && target.block != &warp.block())
      bad.near->object += fmt::format(" of the cluster's block {}", target.block->rank());
  } else {
    bad.stray = space == Space::shared ? "which is far outside every shared variable"
                : space == Space::constant
                    ? "which is far outside every constant"
                    : "which is far outside the thread's frames, or in one that has returned";
  }
  return bad;
}

std::string describe_race(Warp& warp, Access access, std::uint64_t address,
                          std::string_view other) {
  const auto bad = locate_access(warp, access, address);
  return fmt::format("{} of {} at {} races with {}", bad.noun, counted(access.bytes, "byte"),
                     bad.near ? to_string(*bad.near) : "an address", other);
}

const char* fix_for_race(const Warp& warp, Access access, const Stamp& other, bool is_shared) {
  if (other.is_in_flight != 0)
    return other.uses_async_proxy != 0
               ? "wait for it first: at its mbarrier, or with cp.async.bulk.wait_group or "
                 "wgmma.wait_group"
               : "wait for the copy first (cp.async.wait_group, or the pipeline's or the barrier's "
                 "wait)";
  if (other.block != warp.block().checks()->races.ordering().block()) {
    if (is_shared) return "put a barrier of the cluster between them, such as cluster.sync()";
    return other.strong != 0 && access.strong
               ? "give both the scope of the device, and not of a block"
               : "use an atomic or two launches; or call __threadfence() in the first thread "
                 "before it signals, and in the second after it has seen the signal";
  }
  const bool same_warp = other.thread / warp_size == warp.index();
  if (access.is_volatile && other.is_volatile != 0)
    return same_warp ? "put __syncwarp() between them, as volatile orders nothing"
                     : "put __syncthreads() between them, as volatile orders nothing";
  return same_warp ? "use an atomic, or put __syncwarp() or __syncthreads() between them"
                   : "use an atomic, or put __syncthreads() between them";
}

}  // namespace

std::string name_object(Warp& warp, Space space, std::uint64_t address) {
  const auto near = locate_access(warp, {.space = space, .reaches_cluster = true}, address).near;
  return near ? near->object : "memory";
}

void fail_access(Warp& warp, int lane, Access access, std::uint64_t address) {
  const auto bad = locate_access(warp, access, address);
  auto diagnostic = explain_access(bad);
  if (diagnostic.code == code::misaligned_address && bad.near &&
      bad.near->offset % access.bytes == 0) {
    diagnostic.notes.emplace_back("a variable has only the alignment that it declares");
    diagnostic.fix = fmt::format("declare it with alignas({})", access.bytes);
  }
  fail_in(warp, lane, std::move(diagnostic));
}

void fail_forbidden_access(Warp& warp, int lane, Access access, std::uint64_t address) {
  const auto bad = locate_access(warp, access, address);
  fail_in(warp, lane,
          {.code = code::kernel_fault,
           .message = fmt::format("{} is not allowed at {}", bad.noun, to_string(bad.near.value())),
           .fix = "constants and a kernel's parameters are read-only, and atomics need global or "
                  "shared memory"});
}

void fail_race(Warp& warp, int lane, Access access, std::uint64_t address,
               const RaceDetector::Conflict& other) {
  const auto& grid = warp.block().grid();
  const auto& stamp = other.stamp;
  const bool is_async_read = stamp.uses_async_proxy != 0 && !other.is_write;
  const char* noun = is_async_read             ? "asynchronous read"
                     : stamp.is_in_flight != 0 ? "asynchronous copy"
                     : !other.is_write         ? "read"
                     : stamp.strong != 0       ? "atomic or volatile write"
                                               : "write";
  for (const auto* launch : grid.checks->unordered_launches) {
    if (!launch->tickets.holds(stamp.ticket) || launch->tickets.era != grid.checks->tickets.era())
      continue;
    fail_in(warp, lane,
            {.code = code::data_race,
             .message = describe_race(warp, access, address, launch->name + " in another stream"),
             .notes = {note_on_launch(*launch, stamp, noun)},
             .fix = fix_for_streams});
  }
  fail_in(
      warp, lane,
      {.code = code::data_race,
       .message = describe_race(warp, access, address,
                                stamp.is_in_flight != 0
                                    ? fmt::format("an {} that has not been waited for", noun)
                                    : fmt::format("another thread's {}", noun)),
       .notes = {fmt::format("that {} is at {}, by {}", noun,
                             to_string(grid.program.place({stamp.site})),
                             name_thread(grid, stamp.block, stamp.thread))},
       .fix = fix_for_race(warp, access, stamp,
                           access.space == Space::shared || space_of(address) == Space::shared)});
}

void fail_unfenced(Warp& warp, int lane, Access access, std::uint64_t address, const Stamp& write) {
  const auto& grid = warp.block().grid();
  fail_in(
      warp, lane,
      {.code = code::data_race,
       .message = describe_race(warp, access, address, "a write that no proxy fence follows"),
       .notes = {fmt::format("that write is at {}, by {}",
                             to_string(grid.program.place({write.site})),
                             name_thread(grid, write.block, write.thread)),
                 "bulk copies and wgmma read through the async proxy, which barriers do not order"},
       .fix = "run fence.proxy.async after the write, and before the barrier"});
}

void fail_race_with_copy(Warp& warp, int lane, Access access, std::uint64_t address,
                         const QueuedWork& copy, bool copy_writes) {
  const auto& range = copy_writes ? copy.written : copy.read;
  const auto region = find_region(range.start);
  fail_in(warp, lane,
          {.code = code::data_race,
           .message = describe_race(warp, access, address, copy.name + " in another stream"),
           .notes = {fmt::format("that {} {} from offset {}", copy_writes ? "writes" : "reads",
                                 counted(range.bytes, "byte"),
                                 region ? range.start - region->base : 0)},
           .fix = fix_for_streams});
}

void fail_free(Warp& warp, int lane, std::uint64_t address) {
  const auto bad = locate_access(warp, {}, address);
  const bool twice = bad.near && bad.near->freed;
  fail_in(warp, lane,
          {.code = twice ? code::use_after_free : code::kernel_fault,
           .message = fmt::format("free was given {}, which {}",
                                  bad.near ? to_string(*bad.near) : fmt::format("{:#x}", address),
                                  twice ? "has been freed already" : "malloc did not return"),
           .fix = "free each pointer from the device's malloc once"});
}

}  // namespace cukiln::detail::emulator
