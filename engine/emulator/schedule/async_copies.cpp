#include "emulator/schedule/async_copies.hpp"

#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

/// More than fill the largest shared memory, so some are repeated.
constexpr std::size_t most_flights = 1 << 17;

}  // namespace

void note_flight(Warp& warp, int lane, const Accessor& accessor, const std::byte* data,
                 AsyncQueue queue) {
  if (auto* checks = warp.block().checks())
    checks->copies.add(queue, warp.index() * warp_size + lane, accessor, data);
}

void AsyncCopies::start_block() {
  if (has_any_) std::fill(by_warp_.begin(), by_warp_.end(), std::array<OfQueue, 5>{});
  transactions_.clear();
  has_any_ = has_tied_ = false;
}

void AsyncCopies::land(const Flight& flight, Landing landing) {
  if (flight.global == nullptr) return races_.land(flight.reach, landing);
  const std::lock_guard lock(lock_for(flight.global));
  races_.land(flight.reach, landing);
}

template <class Lands>
void AsyncCopies::land_if(std::vector<Flight>& flights, Landing landing, const Lands& lands) {
  std::erase_if(flights, [&](const Flight& flight) {
    if (!lands(flight)) return false;
    land(flight, landing);
    return true;
  });
}

void AsyncCopies::add(AsyncQueue queue, std::uint32_t thread, const Accessor& accessor,
                      const std::byte* data) {
  has_any_ = true;
  auto& [flights, open_group] = of(queue, thread / warp_size);
  const auto& target = accessor.target();
  const auto* region = target.region;
  const auto offset = target.shadow_offset + (data - target.data);
  const auto group = open_group[thread % warp_size];
  if (!flights.empty()) {
    auto& last = flights.back();
    if (last.reach.shadow == target.shadow && last.reach.offset + last.reach.bytes == offset &&
        last.reach.thread == thread && last.group == group && last.barrier == nullptr &&
        (region == nullptr || &lock_for(data) == &lock_for(last.global))) {
      last.reach.bytes += accessor.bytes();
      return;
    }
  }
  const bool is_heap = region != nullptr && region->kind == Allocation::Kind::heap;
  flights.push_back({{target.shadow, offset, accessor.bytes(), races_.ordering().block(), thread},
                     region != nullptr ? data : nullptr,
                     is_heap ? find_region(region->base) : nullptr,
                     group});
}

void AsyncCopies::commit(AsyncQueue queue, int warp, Lanes lanes) {
  has_any_ = true;
  auto& own = of(queue, warp);
  for_each(lanes, [&](int lane) { ++own.open_group[lane]; });
  if (own.flights.size() > most_flights)
    land_if(own.flights, Landing::known_to_all, [](const Flight&) { return true; });
}

void AsyncCopies::wait(AsyncQueue queue, int warp, Lanes lanes, std::uint32_t newest) {
  auto& own = of(queue, warp);
  land_if(own.flights, Landing::of_now, [&](const Flight& flight) {
    const int lane = static_cast<int>(flight.reach.thread % warp_size);
    return (lanes & only(lane)) != 0 && own.open_group[lane] - flight.group > newest;
  });
}

void AsyncCopies::finish_products(int warp, std::uint32_t groups) {
  land_if(of(AsyncQueue::products, warp).flights, Landing::known_to_all,
          [groups](const Flight& flight) { return flight.group < groups; });
}

void AsyncCopies::tie(std::uint32_t thread, const std::byte* barrier, bool phase) {
  has_tied_ = true;
  for (auto& flight : of(AsyncQueue::copies, thread / warp_size).flights) {
    if (flight.reach.thread != thread || flight.barrier != nullptr) continue;
    flight.barrier = barrier;
    flight.phase = phase;
  }
}

void AsyncCopies::signal(int warp, AsyncCopies& owner, const std::byte* barrier, bool phase) {
  auto& flights = of(AsyncQueue::transaction, warp).flights;
  auto& held = owner.transactions_[{barrier, phase}];
  held.insert(held.end(), flights.begin(), flights.end());
  flights.clear();
}

void AsyncCopies::notice(const std::byte* barrier, bool phase) {
  if (const auto ended = transactions_.extract({barrier, !phase})) {
    for (const auto& flight : ended.mapped()) land(flight, Landing::of_its_start);
  }
  if (!has_tied_) return;
  for (std::size_t warp = 0; warp < by_warp_.size(); ++warp) {
    // A later arrival of a thread waits for its earlier copies too, whichever barrier they have.
    auto& flights = of(AsyncQueue::copies, warp).flights;
    Lanes done = 0;
    for (auto flight = flights.rbegin(); flight != flights.rend(); ++flight) {
      const Lanes lane = only(static_cast<int>(flight->reach.thread % warp_size));
      if (flight->barrier == barrier && flight->phase != phase) done |= lane;
      if ((done & lane) == 0) continue;
      land(*flight, Landing::of_its_start);
      flight->reach.bytes = 0;
    }
    if (done != 0) std::erase_if(flights, [](const Flight& one) { return one.reach.bytes == 0; });
  }
}

}  // namespace cukiln::detail::emulator
