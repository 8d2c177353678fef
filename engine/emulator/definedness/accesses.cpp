// How taints pass between memory and the bytes in transit.
#include "emulator/definedness/report.hpp"
#include "emulator/definedness/tracker.hpp"
#include "emulator/memory/access_report.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

const Cause* add_cause(Warp& warp, const Strand& strand, Cause cause) {
  auto& grid = warp.block().grid();
  cause.program = &grid.program;
  cause.stack = call_stack(strand);
  cause.seed = grid.seed;
  return grid.machine.causes.add(std::move(cause));
}

Cause cause_of_kind(Cause::Kind kind) {
  Cause cause;
  cause.kind = kind;
  return cause;
}

Cause read_of(Warp& warp, Access access, const Referent& target) {
  using enum Cause::Kind;
  const auto* region = target.region;
  auto cause = cause_of_kind(region == nullptr ? (target.lane_stride > 0 ? local_read : shared_read)
                             : region->kind == Allocation::Kind::heap ? heap_read
                                                                      : buffer_read);
  cause.object = name_object(warp, access.space, target.base);
  cause.size = target.size;
  if (region != nullptr) cause.earlier = region->allocated_at;
  return cause;
}

}  // namespace

std::uint64_t TaintTracker::key_of(const Strand& strand,
                                   std::initializer_list<std::uint64_t> details) {
  if (causes_.size() > 1 << 14) causes_.clear();  // Each block of the heap has its own.
  std::uint64_t key = 0;
  const auto mix = [&key](std::uint64_t word) {
    key = std::rotl((key ^ word) * 0x9E37'79B9'7F4A'7C15, 29);
  };
  mix(reinterpret_cast<std::uintptr_t>(strand.next));
  for (const auto* frame = strand.frame; frame->caller != nullptr; frame = frame->caller)
    mix(reinterpret_cast<std::uintptr_t>(frame->resume));
  for (const auto word : details) mix(word);
  return key;
}

const Cause* TaintTracker::plain_cause(Warp& warp, const Strand& strand, Cause::Kind kind) {
  return cause_at(strand, {}, [&] { return add_cause(warp, strand, cause_of_kind(kind)); });
}

const Cause& TaintTracker::allocation(Warp& warp) {
  return *plain_cause(warp, warp.strand(), Cause::Kind::allocation);
}

Taint TaintTracker::in_transit(int lane, std::size_t first, std::size_t bytes) const {
  Taint all;
  if ((transit_.lanes & only(lane)) == 0) return all;
  for (const auto& byte : std::span(transit_.bytes[lane]).subspan(first, bytes))
    all.add(byte, byte.bits);
  return all;
}

void TaintTracker::pass_channel(int lane, Span channel, std::size_t result, bool is_copy) {
  auto all = in_transit(lane, texel_position + channel.offset, channel.size);
  if (all.bits == 0) return;
  all.is_computed = true;
  auto& bytes = transit_.bytes[lane];
  for (std::size_t i = 0; i < (is_copy ? channel.size : 4); ++i) {
    const auto from = is_copy ? bytes[texel_position + channel.offset + i] : all;
    bytes[4 * result + i].add(from, is_copy ? from.bits : 0xFF);
  }
}

void TaintTracker::drop_texel(int lane) {
  if ((transit_.lanes & only(lane)) == 0) return;
  auto& bytes = transit_.bytes[lane];
  std::fill(bytes.begin() + texel_position, bytes.end(), Taint{});
}

bool TaintTracker::follow_row(Access access, const Referent& target, std::uint64_t offset) {
  const auto at = target.shadow_offset + offset;
  const std::size_t bytes = std::size_t{access.bytes} * warp_size;
  if (access.kind == Access::Kind::read) return target.definedness->is_defined(at, bytes);
  if (transit_.lanes == 0) target.definedness->define(at, bytes);
  return transit_.lanes == 0;
}

void TaintTracker::read(Warp& warp, int lane, Access access, const Referent& target,
                        std::uint64_t offset, std::size_t position) {
  const auto at = target.shadow_offset + lane * target.lane_stride + offset;
  auto* bytes = transit_.of(lane).data() + position;
  const Cause* here = nullptr;
  Taint all;
  bool has_defined_bits = false;
  for (std::size_t i = 0; i < access.bytes; ++i) {
    auto& byte = bytes[i] = target.definedness->at(at + i);
    if (byte.bits != 0 && byte.cause == nullptr) {
      if (here == nullptr) {
        here = cause_at(warp.strand(), {target.base}, [&] {
          return add_cause(warp, warp.strand(), read_of(warp, access, target));
        });
      }
      byte = {byte.bits, here, offset + i};
    }
    all.add(byte, byte.bits);
    has_defined_bits = has_defined_bits || byte.bits != 0xFF;
  }
  if (access.kind == Access::Kind::read) return;
  // An exchange may be how memory gets its first value. See `accept_partly_defined` for the rest.
  if (access.kind != Access::Kind::exchange) {
    if (access.kind == Access::Kind::atomic || !has_defined_bits)
      fail_undefined(warp, lane, all, Use::atomic);
    transit_.lanes &= ~only(lane);
  }
  target.definedness->define(at, access.bytes);
}

void TaintTracker::write(Warp& warp, int lane, Access access, const Referent& target,
                         std::uint64_t offset) {
  const auto at = target.shadow_offset + lane * target.lane_stride + offset;
  // The host is told where a result was stored, and global memory outlives the launch.
  const auto to_store = [&](const Taint& byte) {
    const auto* cause = byte.cause;
    if (byte.is_computed) {
      auto store = cause_of_kind(Cause::Kind::store);
      store.earlier =
          cause->kind == Cause::Kind::store ? cause->earlier : cause->shared_from_this();
      cause = add_cause(warp, warp.strand(), std::move(store));
    }
    target.definedness->keep(*cause);
    if (target.region->kind == Allocation::Kind::host_buffer)
      warp.block().grid().checks->note_tainted_host_memory(target.base);
    return cause;
  };
  Taint last;
  const Cause* stored = nullptr;
  for (std::size_t i = 0; i < access.bytes; ++i) {
    auto byte = transit_.bytes[lane][i];
    if (byte.bits != 0 && target.region != nullptr) {
      if (byte.cause != last.cause || byte.is_computed != last.is_computed) {
        const auto from = reinterpret_cast<std::uintptr_t>(byte.cause) + (byte.is_computed ? 1 : 0);
        stored = cause_at(warp.strand(), {target.base, from}, [&] { return to_store(byte); });
        last = byte;
      }
      byte.cause = stored;
    }
    target.definedness->set(at + i, byte);
  }
}

void TaintTracker::require_defined(Warp& warp, int lane, Access access, const Referent& target,
                                   std::uint64_t offset) {
  follow(warp, lane, access, target, offset, 0);
  if (transit_.lanes == 0) return;
  const auto& bytes = transit_.bytes[lane];
  fail_undefined(
      warp, lane,
      *std::find_if(bytes.begin(), bytes.end(), [](const Taint& byte) { return byte.bits != 0; }),
      Use::system_call);
}

void TaintTracker::copy(Frame& from, Span source, Frame& to, Span target, int lane) {
  const auto size = std::min(source.size, target.size);
  const std::size_t start = lane * from.stride() + source.offset;
  const std::size_t at = lane * to.stride() + target.offset;
  // What a narrow value leaves of a wider parameter is not the kernel's fault.
  to.definedness->define(at, target.size);
  if (from.definedness->is_defined(start, size)) return;
  for (std::size_t i = 0; i < size; ++i)
    to.definedness->set(at + i, from.definedness->at(start + i));
}

}  // namespace cukiln::detail::emulator
