#include "emulator/memory/accessor.hpp"

#include "emulator/memory/access_report.hpp"
#include "emulator/schedule/cluster.hpp"
#include "platform/fork.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Memory is aligned to this, so one lock covers an aligned row of up to this size.
constexpr std::size_t locked_bytes = 512;

Referent part_of_frame(Frame& frame, bool locals) {
  const auto& function = *frame.function;
  const auto start = locals ? function.parameter_bytes : 0;
  return {.data = frame.memory.data() + start,
          .base = bay_base(frame_bay(frame.depth, locals)) + (locals ? function.local_skew : 0),
          .size = locals ? frame.local_bytes : function.parameter_bytes,
          .lane_stride = frame.stride(),
          .shadow_offset = start,
          .definedness = frame.definedness.get(),
          .bay = frame_bay(frame.depth, locals)};
}

Referent frame_target(Warp& warp, std::uint32_t bay) {
  auto* frame = &warp.frame();
  while (frame != nullptr && frame_bay(frame->depth, false) > bay) frame = frame->caller;
  if (frame == nullptr || bay > frame_bay(frame->depth, true)) return {};
  return part_of_frame(*frame, bay == frame_bay(frame->depth, true));
}

Referent global_target(Warp& warp, std::uint64_t address) {
  auto* region = warp.block().regions().find(address);
  if (region == nullptr) return {};
  auto* definedness = warp.block().checks() != nullptr ? &region->definedness : nullptr;
  return {region->data(),  region->base, region->size, 0,
          &region->shadow, region->skew, definedness,  region};
}

Referent target_in_bay(Warp& warp, Space space, std::uint32_t bay) {
  auto& grid = warp.block().grid();
  if (space == Space::constant) {
    const auto* region = grid.program.constant_in(bay);
    if (region == nullptr) return {};
    return {.data = region->data(),
            .base = bay_base(bay) + region->skew,
            .size = region->size,
            .bay = bay};
  }
  if (bay != kernel_parameter_bay) return frame_target(warp, bay);
  return {.data = grid.parameters.data(),
          .base = bay_base(bay),
          .size = grid.parameters.size(),
          .bay = bay};
}

/// Unless the access reaches the cluster, the rank in its address is ignored.
Referent shared_target(Block& own, std::uint32_t address, bool reaches_cluster) {
  const auto& layout = own.grid().kernel.shared;
  const auto bay = layout.bay_near(address);
  const auto rank = layout.rank_in(address).value_or(own.rank());
  if (reaches_cluster && rank >= own.cluster().size()) return {};
  auto target = (reaches_cluster ? own.cluster().block(rank) : own).shared_target(bay);
  if (target.data != nullptr) target.base = layout.address_of(bay, rank);
  return target;
}

struct alignas(64) Stripe {
  std::mutex mutex;
};
constinit std::array<Stripe, 251> stripes;
// Only launches hold them, and a child has lost the devices of those.
[[maybe_unused]] const bool stripes_are_renewed =
    (renew_in_child([] { std::construct_at(&stripes); }), true);

}  // namespace

std::mutex& lock_for(const std::byte* data) {
  return stripes[reinterpret_cast<std::uintptr_t>(data) / locked_bytes % stripes.size()].mutex;
}

Referent parameters_of(Warp& warp) {
  return part_of_frame(warp.frame(), false);
}

Referent target_in_window(Warp& warp, Access access, std::uint64_t address) {
  const bool is_generic = access.space == Space::generic;
  const auto space = is_generic ? space_of(address) : access.space;
  const auto window = is_generic ? window_base(space) : 0;
  const auto within = static_cast<std::uint32_t>(address - window);
  auto target = space == Space::shared
                    ? shared_target(warp.block(), within, is_generic || access.reaches_cluster)
                    : target_in_bay(warp, space, within >> bay_bits);
  target.base += window;
  return target;
}

Accessor::Accessor(Warp& warp, Access access, std::size_t position)
    : warp_(warp),
      access_(access),
      // All the blocks that reach some shared memory run on one thread of the host.
      is_watched_(warp.block().checks() != nullptr
                      ? access.space != Space::constant
                      : access.strong && (access.space != Space::shared ||
                                          warp.block().lane_order() != nullptr)),
      position_(static_cast<std::uint8_t>(position)),
      address_mask_(has_window(access.space) ? 0xFFFF'FFFF : ~std::uint64_t{0}) {
  if (access.strong && access.kind != Access::Kind::write && !access.is_blind) warp.note_polling();
}

void Accessor::open_target() {
  auto& block = warp_.block();
  const bool lasts = target_.region != nullptr ? target_.region->kind != Allocation::Kind::heap
                                               : target_.block == &block;
  if (lasts || access_.space == Space::constant)
    block.open_ranges().open(access_.space, {target_.base, target_.size, target_.data});
}

void Accessor::retarget(int lane, std::uint64_t address) {
  const auto space = access_.space == Space::generic ? space_of(address) : access_.space;
  bool read_only = space == Space::constant;
  if (has_window(space)) {
    target_ = target_in_window(warp_, access_, address);
    read_only = read_only || (space != Space::shared && target_.bay == kernel_parameter_bay);
  } else {
    target_ = global_target(warp_, address);
  }
  starts_ = target_.size >= access_.bytes ? target_.size - access_.bytes + 1 : 0;
  if (address - target_.base >= starts_ || (address & (access_.bytes - 1)) != 0)
    fail_access(warp_, lane, access_, address);
  if ((read_only && access_.kind != Access::Kind::read) ||
      (target_.lane_stride != 0 && access_.kind >= Access::Kind::atomic)) {
    fail_forbidden_access(warp_, lane, access_, address);
  }
  if (target_.block != nullptr && target_.block != &warp_.block())
    warp_.block().cluster().note_visit(warp_, lane, access_, *target_.block);
}

bool Accessor::is_row(const Row& addresses, std::uint64_t offset) {
  const std::uint64_t step = access_.bytes;
  if (access_.strong || access_.is_async || access_.space > Space::global ||
      step * warp_size > locked_bytes)
    return false;
  for (int lane = 1; lane < warp_size; ++lane) {
    if (addresses[lane] != addresses[0] + lane * step) return false;
  }
  locate(0, addresses[0] + offset);
  const auto start = addresses[0] + offset - target_.base;
  return target_.region != nullptr &&
         ((target_.shadow_offset + start) & (step * warp_size - 1)) == 0 &&
         start + step * warp_size <= target_.size;
}

bool Accessor::take_row(const Row& addresses, std::uint64_t offset, const void* callable,
                        Callback perform) {
  auto& checks = *warp_.block().checks();
  auto* data = locate(0, addresses[0] + offset);
  const auto start = addresses[0] + offset - target_.base;
  const std::lock_guard lock(lock_for(data));
  if (!checks.races.take_row(*target_.shadow, target_.shadow_offset + start)) return false;
  const bool is_defined = checks.taints.follow_row(access_, target_, start);
  for (int lane = 0; lane < warp_size; ++lane, data += access_.bytes) {
    if (!is_defined)
      checks.taints.follow(warp_, lane, access_, target_, start + std::size_t{access_.bytes} * lane,
                           0);
    perform(callable, lane, data);
  }
  return true;
}

void Accessor::check_against_copies(Lanes lanes, const Row& addresses, std::uint64_t offset) {
  std::uint64_t low = UINT64_MAX;
  std::uint64_t high = 0;
  for_each(lanes, [&](int lane) {
    low = std::min(low, addresses[lane] + offset);
    high = std::max(high, addresses[lane] + offset + access_.bytes);
  });
  for (const auto* copy : warp_.block().grid().checks->unordered_copies) {
    for (const auto* range : {&copy->written, &copy->read}) {
      if (!range->overlaps({low, high - low}) ||
          (range == &copy->read && access_.kind == Access::Kind::read))
        continue;
      for_each(lanes, [&](int lane) {
        const auto address = addresses[lane] + offset;
        if (range->overlaps({address, access_.bytes}))
          fail_race_with_copy(warp_, lane, access_, address, *copy, range == &copy->written);
      });
    }
  }
}

void Accessor::each_watched(Lanes lanes, const Row& addresses, std::uint64_t offset,
                            const void* callable, Callback perform) {
  auto& block = warp_.block();
  auto* checks = block.checks();
  if (checks != nullptr) {
    checks->races.begin(warp_, block.cluster().with_scope(access_));
    if (access_.space <= Space::global && !block.grid().checks->unordered_copies.empty())
      check_against_copies(lanes, addresses, offset);
    if (lanes == all_lanes && is_row(addresses, offset) &&
        take_row(addresses, offset, callable, perform))
      return;
  }
  std::unique_lock<std::mutex> lock;
  std::uintptr_t locked_piece = 0;
  const auto access_by = [&](int lane) __attribute__((always_inline)) {
    const auto address = (addresses[lane] + offset) & address_mask_;
    auto* data = locate(lane, address);
    const bool is_global = target_.region != nullptr;
    if (const auto piece = reinterpret_cast<std::uintptr_t>(data) / locked_bytes;
        is_global && piece != locked_piece) {
      lock = {};
      lock = std::unique_lock(lock_for(data));
      locked_piece = piece;
    }
    if (target_.definedness == nullptr) return perform(callable, lane, data);
    const auto follow = [&]() __attribute__((always_inline)) {
      checks->taints.follow(warp_, lane, access_, target_, address - target_.base, position_);
      perform(callable, lane, data);
    };
    if (target_.shadow == nullptr) return follow();
    if (checks->races.repeats_read(lane, data))
      return checks->taints.has_any_in_transit() ? follow() : perform(callable, lane, data);

    const RaceDetector::Cell cell{*target_.shadow, target_.shadow_offset + (address - target_.base),
                                  data, is_global};
    const auto* conflict = checks->races.before(lane, cell);
    if (access_.uses_async_proxy && access_.kind == Access::Kind::read && !is_global &&
        conflict == nullptr) {
      if (const auto* write = checks->races.find_unfenced_write(cell))
        fail_unfenced(warp_, lane, access_, address, *write);
    }
    if (conflict == nullptr || access_.kind == Access::Kind::write) follow();
    if (conflict != nullptr && checks->races.confirms(*conflict, cell))
      fail_race(warp_, lane, access_, address, *conflict);
  };
  const auto* order = block.lane_order();
  if (order == nullptr) return for_each(lanes, access_by);
  for (const int lane : *order) {
    if ((lanes & only(lane)) != 0) access_by(lane);
  }
}

const std::byte* Accessor::locate_defined(int lane, std::uint64_t address) {
  const auto* data = locate(lane, address);
  if (target_.definedness == nullptr) return data;
  const std::lock_guard lock(lock_for(data));
  warp_.block().checks()->taints.require_defined(warp_, lane, access_, target_,
                                                 address - target_.base);
  return data;
}

std::string read_string(Warp& warp, int lane, std::uint64_t address, std::size_t most) {
  Accessor accessor(warp, {});
  std::string text;
  while (text.size() < most) {
    const auto character = static_cast<char>(*accessor.locate_defined(lane, address + text.size()));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

}  // namespace cukiln::detail::emulator
