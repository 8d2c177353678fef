#include "emulator/memory/accessor.hpp"

#include "emulator/memory/access_report.hpp"
#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Memory is aligned to this, so one lock covers an aligned row of up to this size.
constexpr std::size_t locked_bytes = 512;

/// Makes accesses to one piece of global memory atomic among the host's threads.
std::mutex& lock_for(const std::byte* data) {
  struct alignas(64) Stripe {
    std::mutex mutex;
  };
  static constinit std::array<Stripe, 251> stripes;
  return stripes[reinterpret_cast<std::uintptr_t>(data) / locked_bytes % stripes.size()].mutex;
}

Referent frame_target(Warp& warp, std::uint32_t bay) {
  auto* frame = &warp.frame();
  while (frame != nullptr && frame_bay(frame->depth, false) > bay) frame = frame->caller;
  if (frame == nullptr || bay > frame_bay(frame->depth, true)) return {};
  const auto& function = *frame->function;
  const bool locals = bay == frame_bay(frame->depth, true);
  return {.data = frame->memory.data() + (locals ? function.parameter_bytes : 0),
          .size = locals ? function.local_bytes : function.parameter_bytes,
          .lane_stride = frame->stride()};
}

Referent global_target(Warp& warp, std::uint64_t address) {
  auto* region = warp.block().regions().find(address);
  if (region == nullptr) return {};
  return {region->storage.data(), region->base, region->size, 0, &region->shadow, 0, true};
}

}  // namespace

Referent target_in_bay(Warp& warp, Space space, std::uint32_t bay) {
  auto& grid = warp.block().grid();
  if (space == Space::shared) return warp.block().shared_target(bay);
  if (space == Space::constant) {
    const auto* region = grid.program.constant_in(bay);
    if (region == nullptr) return {};
    return {.data = region->storage.data(), .size = region->size};
  }
  if (bay != kernel_parameter_bay) return frame_target(warp, bay);
  return {.data = grid.parameters.data(), .size = grid.parameters.size()};
}

Accessor::Accessor(Warp& warp, Access access)
    : warp_(warp),
      access_(access),
      is_watched_(access.strong ||
                  (warp.block().races() != nullptr && access.space <= Space::shared)),
      address_mask_(has_window(access.space) ? 0xFFFF'FFFF : ~std::uint64_t{0}) {
  if (access.strong && access.kind != Access::Kind::write) warp.note_polling();
}

void Accessor::retarget(int lane, std::uint64_t address) {
  const auto space = access_.space == Space::generic ? space_of(address) : access_.space;
  bool read_only = space == Space::constant;
  if (has_window(space)) {
    const auto window = access_.space == Space::generic ? window_base(space) : 0;
    const auto bay = static_cast<std::uint32_t>(address - window) >> bay_bits;
    target_ = target_in_bay(warp_, space, bay);
    target_.base = window + bay_base(bay);
    read_only = read_only || (space != Space::shared && bay == kernel_parameter_bay);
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
}

bool Accessor::is_row(const Row& addresses, std::uint64_t offset) {
  const std::uint64_t step = access_.bytes;
  if (access_.strong || access_.space == Space::shared || step * warp_size > locked_bytes)
    return false;
  for (int lane = 1; lane < warp_size; ++lane) {
    if (addresses[lane] != addresses[0] + lane * step) return false;
  }
  locate(0, addresses[0] + offset);
  const auto start = addresses[0] + offset - target_.base;
  return target_.is_global && (start & (step * warp_size - 1)) == 0 &&
         start + step * warp_size <= target_.size;
}

void Accessor::each_watched(Lanes lanes, const Row& addresses, std::uint64_t offset,
                            const void* callable, Callback perform) {
  auto* races = warp_.block().races();
  if (races != nullptr) races->begin(warp_, access_);
  if (races != nullptr && lanes == all_lanes && is_row(addresses, offset)) {
    auto* data = locate(0, addresses[0] + offset);
    const std::lock_guard lock(lock_for(data));
    if (races->take_row(*target_.shadow, addresses[0] + offset - target_.base)) {
      for (int lane = 0; lane < warp_size; ++lane, data += access_.bytes)
        perform(callable, lane, data);
      return;
    }
  }
  std::unique_lock<std::mutex> lock;
  std::uintptr_t locked_piece = 0;
  for_each(lanes, [&](int lane) {
    const auto address = (addresses[lane] + offset) & address_mask_;
    auto* data = locate(lane, address);
    if (const auto piece = reinterpret_cast<std::uintptr_t>(data) / locked_bytes;
        target_.is_global && piece != locked_piece) {
      lock = {};
      lock = std::unique_lock(lock_for(data));
      locked_piece = piece;
    }
    if (races == nullptr || target_.shadow == nullptr || races->repeats_read(lane, data))
      return perform(callable, lane, data);

    const RaceDetector::Cell cell{*target_.shadow, target_.shadow_offset + (address - target_.base),
                                  data, target_.is_global};
    auto conflict = races->before(lane, cell);
    perform(callable, lane, data);
    if (conflict && races->confirms(*conflict, cell))
      fail_race(warp_, lane, access_, address, *conflict);
  });
}

std::string read_string(Warp& warp, int lane, std::uint64_t address, std::size_t most) {
  Accessor accessor(warp, {});
  std::string text;
  while (text.size() < most) {
    const auto character = static_cast<char>(*accessor.locate(lane, address + text.size()));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

}  // namespace cukiln::detail::emulator
