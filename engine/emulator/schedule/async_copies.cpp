#include "emulator/schedule/async_copies.hpp"

#include "emulator/memory/accessor.hpp"

namespace cukiln::detail::emulator {

void AsyncCopies::start_block() {
  for (auto& warp : by_warp_) warp.copies.clear();
  has_tied_ = false;
}

void AsyncCopies::land(const Copy& copy, bool counts_as_now) {
  races_.land(shared_, copy.to, copy.bytes, copy.thread, counts_as_now);
  if (copy.read_bytes == 0) return;
  const std::lock_guard lock(lock_for(copy.source->at(copy.from)));
  races_.land(copy.source->shadow, copy.source->offset_of(copy.from), copy.read_bytes, copy.thread,
              counts_as_now);
}

void AsyncCopies::add(Copy copy) {
  // More than fill the largest shared memory, so some are repeated.
  constexpr std::size_t most = 1 << 16;
  auto& [copies, open_group] = by_warp_[copy.thread / warp_size];
  if (copies.size() == most) {
    for (const auto& earlier : copies) land(earlier, true);
    copies.clear();
  }
  copy.group = open_group[copy.thread % warp_size];
  copies.push_back(std::move(copy));
}

void AsyncCopies::commit(int warp, Lanes lanes) {
  for_each(lanes, [&](int lane) { ++by_warp_[warp].open_group[lane]; });
}

void AsyncCopies::wait(int warp, Lanes lanes, std::uint32_t newest) {
  auto& own = by_warp_[warp];
  std::erase_if(own.copies, [&](const Copy& copy) {
    const int lane = static_cast<int>(copy.thread % warp_size);
    const bool lands = (lanes & only(lane)) != 0 && own.open_group[lane] - copy.group > newest;
    if (lands) land(copy, true);
    return lands;
  });
}

void AsyncCopies::tie(std::uint32_t thread, const std::byte* barrier, bool phase) {
  has_tied_ = true;
  for (auto& copy : by_warp_[thread / warp_size].copies) {
    if (copy.thread != thread || copy.barrier != nullptr) continue;
    copy.barrier = barrier;
    copy.phase = phase;
  }
}

void AsyncCopies::notice(const std::byte* barrier, bool phase) {
  if (!has_tied_) return;
  for (auto& warp : by_warp_) {
    // A later arrival of a thread waits for its earlier copies too, whichever barrier they have.
    Lanes done = 0;
    for (auto copy = warp.copies.rbegin(); copy != warp.copies.rend(); ++copy) {
      const Lanes lane = only(static_cast<int>(copy->thread % warp_size));
      if (copy->barrier == barrier && copy->phase != phase) done |= lane;
      if ((done & lane) == 0) continue;
      land(*copy, false);
      copy->bytes = 0;
    }
    if (done != 0) std::erase_if(warp.copies, [](const Copy& copy) { return copy.bytes == 0; });
  }
}

}  // namespace cukiln::detail::emulator
