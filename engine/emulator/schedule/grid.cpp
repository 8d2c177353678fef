#include "emulator/schedule/grid.hpp"

#include <algorithm>
#include <cfenv>
#include <exception>
#include <future>
#include <numeric>
#include <thread>

#include "emulator/schedule/cluster.hpp"
#include "emulator/schedule/report.hpp"
#include "platform/host_call.hpp"
#include "platform/interrupt.hpp"
#include "platform/resources.hpp"

namespace cukiln::detail::emulator {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

/// A launch that is shorter than this does not pay for more threads.
constexpr auto time_alone = 200us;
/// After a fault, earlier clusters get this long to find one of their own, so that the report does
/// not depend on the host's timing.
constexpr auto time_after_fault = 200ms;

/// The host may have chosen another rounding mode, traps or flushing to zero.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&hosts_);
    std::fesetenv(FE_DFL_ENV);  // NOLINT(performance-no-int-to-ptr)
  }
  ~DefaultFloatingPoint() { std::fesetenv(&hosts_); }

 private:
  std::fenv_t hosts_{};
};

class GridRun {
 public:
  explicit GridRun(Grid& grid)
      : grid_(grid), clusters_(volume(grid.shape.grid) / volume(grid.cluster_extent())) {}

  void run() {
    grid_.while_looping = [this] { hire_if_due(); };
    work();
    await_helpers();
    if (interrupt_) std::rethrow_exception(interrupt_);
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  /// The clusters that one host thread has in flight.
  struct HostThread {
    RegionCache regions;
    std::vector<std::unique_ptr<Cluster>> running{};
    std::unique_ptr<Cluster> spare{};
    std::uint64_t cluster_at_hand = 0;
    bool has_free_place = false;  // It keeps that of its last cluster for its next.
  };

  void work() noexcept {
    const DefaultFloatingPoint floating_point;
    HostThread worker{{grid_.machine, grid_.checks ? &grid_.checks->tickets : nullptr}};
    for (;;) {
      try {
        return run_clusters(worker);
      } catch (...) {
        note_fault(worker.cluster_at_hand);
      }
      std::erase_if(worker.running, [&worker](const auto& cluster) {
        return cluster->number() >= worker.cluster_at_hand;
      });
    }
  }

  void await_helpers() {
    for (auto& helper : helpers_) {
      while (helper.wait_for(wait_step) != std::future_status::ready) notice_interrupt();
    }
  }

  void notice_interrupt() {
    try {
      check_for_interrupt();
    } catch (...) {
      interrupt_ = std::current_exception();
      is_interrupted_ = true;
    }
  }

  void note_fault(std::uint64_t cluster) {
    const std::lock_guard lock(fault_mutex_);
    if (!fault_) give_up_at_ = SteadyClock::now() + time_after_fault;
    if (fault_ && cluster >= faulty_cluster_) return;
    fault_ = std::current_exception();
    faulty_cluster_ = cluster;
  }

  // A cluster runs to its end unless it waits. Once all of a worker's clusters wait, it takes on
  // more, up to what the GPU would hold at once: they may be waiting for one of those.
  void run_clusters(HostThread& worker) {
    auto& running = worker.running;
    std::size_t waiting = 0;
    for (std::size_t turn = 0;;) {
      if (waiting >= running.size()) {
        const auto before = running.size();
        while (running.size() <= before + before / 2 && admit(worker)) {
        }
        if (running.empty()) return;
        if (running.size() == before) std::this_thread::yield();
        turn = before;
        waiting = 0;
      }
      turn %= running.size();
      auto& cluster = *running[turn];
      worker.cluster_at_hand = cluster.number();
      const auto progress = cluster.run_round();

      const auto now = SteadyClock::now();
      if (now - start_ > wait_step) notice_interrupt();
      if (is_interrupted_ || is_abandoned(running.front()->number(), now)) return;
      hire_if_due();
      if (is_late(now) && progress != Block::Progress::finished) fail_timeout(cluster.first_live());
      waiting = progress == Block::Progress::waiting ? waiting + 1 : 0;
      if (progress == Block::Progress::waiting) ++turn;
      if (progress != Block::Progress::finished) continue;
      worker.spare = std::move(running[turn]);
      running.erase(running.begin() + static_cast<std::ptrdiff_t>(turn));
      if (!running.empty() || std::exchange(worker.has_free_place, true)) --in_flight_;
      if (is_late(now) && next_cluster_ < clusters_) fail_timeout(cluster.first_live());
    }
  }

  bool admit(HostThread& worker) {
    if (faulty_cluster_ != no_cluster || is_interrupted_) return false;
    const bool has_place =
        std::exchange(worker.has_free_place, false) || ++in_flight_ <= grid_.resident_clusters;
    const auto number = has_place ? next_cluster_++ : clusters_;
    if (number >= clusters_) {
      --in_flight_;
      return false;
    }
    worker.cluster_at_hand = number;
    if (!worker.spare) worker.spare = std::make_unique<Cluster>(grid_, worker.regions);
    worker.spare->start(number, grid_.seed == 0 ? number : shuffled_cluster(number));
    worker.running.push_back(std::move(worker.spare));
    return true;
  }

  // Only among as many as fit on the GPU at once: a cluster may wait for those before it.
  std::uint64_t shuffled_cluster(std::uint64_t number) {
    const auto wave = static_cast<std::uint64_t>(grid_.resident_clusters);
    if (number % wave == 0) {
      wave_.resize(std::min(wave, clusters_ - number));
      std::iota(wave_.begin(), wave_.end(), number);
      std::shuffle(wave_.begin(), wave_.end(), std::mt19937_64(grid_.seed + number));
    }
    return wave_[number % wave];
  }

  void hire_if_due() {
    if (!is_alone_ || SteadyClock::now() - start_ < time_alone) return;
    is_alone_ = false;
    const auto wanted = std::min<std::uint64_t>(
        {usable_cores() - 1U, clusters_ - std::min(next_cluster_.load(), clusters_),
         grid_.resident_clusters - 1U});
    try {
      while (helpers_.size() < wanted)
        helpers_.push_back(std::async(std::launch::async, [this] { work(); }));
    } catch (const std::system_error&) {  // The host allows no more threads, and fewer will do.
    }
  }

  bool is_abandoned(std::uint64_t earliest_cluster, SteadyClock::time_point now) const {
    return faulty_cluster_ != no_cluster &&
           (earliest_cluster > faulty_cluster_ || now > give_up_at_);
  }

  bool is_late(SteadyClock::time_point now) const {
    return grid_.time_limit.count() > 0 &&
           std::chrono::duration_cast<std::chrono::milliseconds>(now - start_) >= grid_.time_limit;
  }

  static constexpr std::uint64_t no_cluster = UINT64_MAX;

  Grid& grid_;
  std::uint64_t clusters_;
  SteadyClock::time_point start_ = SteadyClock::now();
  bool is_alone_ = grid_.seed == 0;  // And may yet hire.
  std::vector<std::uint64_t> wave_;

  // Every thread writes these, so they have a cache line to themselves.
  alignas(64) std::atomic<std::uint64_t> next_cluster_ = 0;
  std::atomic<int> in_flight_ = 0;

  alignas(64) std::mutex fault_mutex_;
  std::exception_ptr fault_;
  SteadyClock::time_point give_up_at_;  // Set before `faulty_cluster_` first is.
  std::atomic<std::uint64_t> faulty_cluster_ = no_cluster;
  std::exception_ptr interrupt_;  // Only the host's thread has a check.
  std::atomic<bool> is_interrupted_ = false;
  std::vector<std::future<void>> helpers_;
};

}  // namespace

GridChecks::GridChecks(DeviceTickets& device, const std::vector<const QueuedWork*>& unordered)
    : tickets(device) {
  for (const auto* work : unordered) {
    (work->is_launch() ? unordered_launches : unordered_copies).push_back(work);
    if (work->is_launch()) tickets.add_unordered(work->tickets);
  }
}

void GridChecks::note_tainted_host_memory(std::uint64_t base) {
  const std::lock_guard lock(mutex);
  tainted_host_memory.insert(base);
}

void run_grid(Grid& grid) {
  GridRun(grid).run();
}

}  // namespace cukiln::detail::emulator
