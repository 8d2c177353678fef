#include "emulator/memory/races.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr Site last_stamped_site = (1 << 19) - 1;

}  // namespace

void RaceDetector::start_block(std::uint64_t index) {
  stamp_.block = index;
  ordering_.start_block(stamp_.block);
  put_off_reads_.clear();
  is_shared_quiet_ = writes_shared_async_ = false;
}

void RaceDetector::synchronize_block(std::uint32_t warps) {
  ordering_.synchronize_block(warps);
  put_off_reads_.clear();
  is_shared_quiet_ = !writes_shared_async_ && !ordering_.is_in_cluster();
}

void RaceDetector::begin(const Warp& warp, Access access) {
  access_ = access;
  last_read_ = nullptr;
  stamp_ = {.ticket = tickets_.now(),
            .block = ordering_.block(),
            .is_async = access.is_async,
            .uses_async_proxy = access.uses_async_proxy,
            .is_for_block = access.is_for_block,
            .is_volatile = access.is_volatile,
            .is_in_flight = access.is_async,
            .time = ordering_.time(),
            .thread = warp.index() * warp_size,
            .strong = access.strong,
            .swapped = access.kind == Access::Kind::compare_and_swap,
            .is_linked = 0,
            .site = warp.site() <= last_stamped_site ? warp.site() : 0};
}

/// One thread's access.
struct RaceDetector::Visit {
  const Ordering& ordering;
  const Stamp& stamp;
  std::uint32_t thread;
  Access access;
  const Cell& cell;

  [[gnu::always_inline]] bool knows(const Stamp& other, std::uint32_t its_thread) const {
    return ordering.knows(thread, other, its_thread, cell.is_global);
  }

  /// Of two strong accesses that nothing orders.
  bool strong_ones_race(const Stamp& other, bool is_write) const {
    if (!ordering.is_of_this_block(other)) return access.is_for_block || other.is_for_block != 0;
    // PTX allows it, but data that one volatile access writes and another reads is still stale.
    return access.is_volatile && other.is_volatile != 0 &&
           is_write == (access.kind == Access::Kind::read) &&
           !ordering.has_polled_since(thread, other);
  }

  [[gnu::noinline]] bool unordered_one_races(const Stamp& other, bool is_write) const {
    if (other.strong != 0 && access.strong) return strong_ones_race(other, is_write);
    // Whoever has seen a strong write is ordered after it, and may have told this thread.
    if (is_write && other.is_linked != 0) return false;
    // A compare-and-swap loop starts with a plain read, and copes if that is stale.
    return is_write ? other.swapped == 0 || access.kind != Access::Kind::read : stamp.swapped == 0;
  }

  [[gnu::always_inline]] bool races_with(const Stamp& other, std::uint32_t its_thread,
                                         bool is_write) const {
    return !knows(other, its_thread) && unordered_one_races(other, is_write);
  }

  [[gnu::always_inline]] bool find_conflict(Shadow::Role role, Conflict& conflict) const {
    const auto check = [&](const Stamp& other, std::uint32_t lane) __attribute__((always_inline)) {
      if (!races_with(other, other.thread + lane, role == Shadow::write)) [[likely]]
        return false;
      conflict = {other, role == Shadow::write};
      conflict.stamp.thread += lane;
      return true;
    };
    const auto check_layer = [&](int layer) __attribute__((always_inline)) {
      const auto* stamps = cell.shadow.find(layer, role);
      const int shift = layer >= Shadow::of_rows ? layer - Shadow::of_rows : layer;
      const int lane_bits = layer - shift;
      for (auto i = cell.offset >> shift; i <= (cell.offset + access.bytes - 1) >> shift; ++i) {
        const auto& other = stamps[i >> lane_bits];
        if (check(other, i & ((1 << lane_bits) - 1))) return true;
        if (role == Shadow::read && other.is_linked != 0 &&
            check(cell.shadow.find(layer, Shadow::earlier_read)[i], 0)) {
          return true;
        }
      }
      return false;
    };
    auto layers = cell.shadow.layers(role);
    if (layers == 1 << Shadow::of_words) return check_layer(Shadow::of_words);  // Most often.
    for (; layers != 0; layers &= layers - 1) {
      if (check_layer(std::countr_zero(layers))) return true;
    }
    return false;
  }

  [[gnu::always_inline]] void record(int layer) const {
    const bool is_read = access.kind == Access::Kind::read;
    auto* stamps = cell.shadow.get(layer, is_read ? Shadow::read : Shadow::write);
    for (auto i = cell.offset >> layer; i < (cell.offset + access.bytes) >> layer; ++i) {
      auto& latest = stamps[i];
      bool has_earlier = is_read && latest.is_linked != 0;
      // Of the readers that are not known to have finished, the most distant one is kept too.
      if (is_read && !knows(latest, latest.thread)) {
        auto& earlier = cell.shadow.get(layer, Shadow::earlier_read)[i];
        if (distance_to(earlier) <= distance_to(latest) || knows(earlier, earlier.thread))
          earlier = latest;
        has_earlier = true;
      }
      latest = stamp;
      latest.thread = thread;
      latest.is_linked = has_earlier ? 1 : 0;
    }
  }

  /// After a strong read.
  void observe(int layer) const {
    if ((cell.shadow.layers(Shadow::write) >> layer & 1) == 0) return;
    auto* stamps = cell.shadow.find(layer, Shadow::write);
    for (auto i = cell.offset >> layer; i < (cell.offset + access.bytes) >> layer; ++i) {
      if (stamps[i].strong != 0) stamps[i].is_linked = 1;
    }
  }

  /// How unlikely the two threads are to synchronize.
  int distance_to(const Stamp& other) const {
    return !ordering.is_of_this_block(other)                ? 2
           : other.thread / warp_size != thread / warp_size ? 1
                                                            : 0;
  }
};

void RaceDetector::put_off_read(const Warp& warp, Access access, Lanes lanes, Shadow& shadow,
                                std::uint64_t start, const Row& offsets) {
  constexpr std::size_t most = 4096;
  if (put_off_reads_.size() == most) record_put_off_reads();
  begin(warp, access);
  auto& read = put_off_reads_.emplace_back(PutOffRead{&shadow, stamp_, access, lanes, {}});
  for (int lane = 0; lane < warp_size; ++lane) read.offsets[lane] = start + offsets[lane];
}

void RaceDetector::record_put_off_reads() {
  for (const auto& read : put_off_reads_) {
    for_each(read.lanes, [&](int lane) {
      const Cell cell{*read.shadow, read.offsets[lane], nullptr, false};
      Visit{ordering_, read.stamp, static_cast<std::uint32_t>(read.stamp.thread + lane),
            read.access, cell}
          .record(read.access.bytes < 4 ? Shadow::of_bytes : Shadow::of_words);
    });
  }
  put_off_reads_.clear();
}

void RaceDetector::note_shared_write() {
  writes_shared_async_ = writes_shared_async_ || access_.is_async;
  if (std::exchange(is_shared_quiet_, false)) record_put_off_reads();
}

const RaceDetector::Conflict* RaceDetector::before(int lane, const Cell& cell) {
  if (access_.kind != Access::Kind::read && !cell.is_global) note_shared_write();
  const std::uint32_t thread = stamp_.thread + lane;
  if (access_.strong) ordering_.signal(thread, access_, cell.data);
  const Visit visit{ordering_, stamp_, thread, access_, cell};
  // Most accesses are plain reads of a word that was written as one.
  if (access_.kind == Access::Kind::read && !access_.strong && access_.bytes == 4 &&
      cell.shadow.layers(Shadow::write) == 1 << Shadow::of_words) {
    const auto& write = cell.shadow.find(Shadow::of_words, Shadow::write)[cell.offset / 4];
    if (visit.knows(write, write.thread)) return visit.record(Shadow::of_words), nullptr;
  }
  const bool has_conflict =
      (access_.kind != Access::Kind::read && visit.find_conflict(Shadow::read, conflict_)) ||
      visit.find_conflict(Shadow::write, conflict_);
  access_.bytes < 4 ? visit.record(Shadow::of_bytes) : visit.record(Shadow::of_words);
  if (access_.strong && !access_.is_volatile && access_.kind == Access::Kind::read)
    visit.observe(access_.bytes < 4 ? Shadow::of_bytes : Shadow::of_words);
  if (!has_conflict) return nullptr;
  std::memcpy(overwritten_.data(), cell.data, access_.bytes);
  return &conflict_;
}

bool RaceDetector::take_row(Shadow& shadow, std::uint64_t offset) {
  const int own_layer = Shadow::of_rows + std::countr_zero(access_.bytes);
  const auto end = offset + (1U << own_layer);
  const auto own_role = access_.kind == Access::Kind::read ? Shadow::read : Shadow::write;
  for (const auto role : {Shadow::write, Shadow::read}) {
    auto layers = shadow.layers(role);
    if (role == own_role && role == Shadow::read) layers &= 1U << own_layer;
    for (; layers != 0; layers &= layers - 1) {
      const int layer = std::countr_zero(layers);
      const auto is_harmless = [&](const Stamp& other) {
        return other.ticket < tickets_.first()
                   ? tickets_.follows(other.ticket)
                   : layer == own_layer && other.block == stamp_.block &&
                         other.thread == stamp_.thread;
      };
      const auto* stamps = shadow.find(layer, role);
      if (!std::all_of(stamps + (offset >> layer), stamps + ((end - 1) >> layer) + 1, is_harmless))
        return false;
    }
  }
  shadow.get(own_layer, own_role)[offset >> own_layer] = stamp_;
  return true;
}

bool RaceDetector::confirms(const Conflict& conflict, const Cell& cell) const {
  return !conflict.is_write || access_.kind != Access::Kind::write ||
         conflict.stamp.is_in_flight != stamp_.is_in_flight ||
         std::memcmp(overwritten_.data(), cell.data, access_.bytes) != 0;
}

const Stamp* RaceDetector::find_unfenced_write(const Cell& cell) const {
  for (auto layers = cell.shadow.layers(Shadow::write); layers != 0; layers &= layers - 1) {
    const int layer = std::countr_zero(layers);
    for (auto i = cell.offset >> layer; i <= (cell.offset + access_.bytes - 1) >> layer; ++i) {
      const auto& write = cell.shadow.find(layer, Shadow::write)[i];
      // NVIDIA's own kernels follow cp.async with no fence.
      if (ordering_.is_of_this_block(write) && write.is_async == 0 &&
          write.time >= ordering_.proxy_fence_time())
        return &write;
    }
  }
  return nullptr;
}

void RaceDetector::land(const Reach& reach, Landing landing) {
  auto& shadow = *reach.shadow;
  for (const auto role : {Shadow::write, Shadow::read, Shadow::earlier_read}) {
    for (const int layer : {Shadow::of_bytes, Shadow::of_words}) {
      if ((shadow.layers(role) >> layer & 1) == 0) continue;
      for (auto i = reach.offset >> layer; i <= (reach.offset + reach.bytes - 1) >> layer; ++i) {
        auto& stamp = shadow.find(layer, role)[i];
        if (stamp.is_in_flight == 0 || stamp.thread != reach.thread || stamp.block != reach.block ||
            stamp.ticket < tickets_.first())
          continue;
        stamp.is_in_flight = 0;
        if (landing == Landing::of_its_start) continue;
        stamp.ticket = landing == Landing::of_now ? tickets_.now() : UINT32_MAX;
        stamp.time = landing == Landing::of_now ? ordering_.time() : UINT32_MAX;
      }
    }
  }
}

}  // namespace cukiln::detail::emulator
