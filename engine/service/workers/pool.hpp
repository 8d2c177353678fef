#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "service/workers/concurrency_limit.hpp"
#include "service/workers/worker.hpp"

namespace cukiln::detail {

/// Starts workers on demand and ends them when they are idle. Safe to use from many threads.
class Pool {
 public:
  explicit Pool(WorkerOptions options);
  ~Pool();

  /// How many may compile at once.
  unsigned size() { return seats_.count(); }
  /// Waits for a worker and for its answer. `encoded` is `request`. A crash or a limit is a result.
  /// Throws NoWorker, Stopped once `stop` is set, and whatever find_header throws.
  BuildResult compile(const ToolSettings& tools, const BuildRequest& request,
                      std::string_view encoded, const std::atomic<bool>* stop);

 private:
  struct Hand {
    std::unique_ptr<Worker> worker{};  // Null until one is started.
    Precompiled precompiled = Precompiled::nothing;
    std::string topic{};  // The last source with heavy headers that it compiled.
    Worker::Clock::time_point idle_since{};
  };

  Hand take(const std::string& topic);
  void give_back(Hand hand);
  Worker::Clock::time_point end_of(const Hand& hand) const;
  void start_precompiling();
  void tend();

  const WorkerOptions options_;
  Seats own_seats_;
  Seats& seats_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Hand> idle_;  // The last used comes first.
  unsigned busy_ = 0;
  std::thread tender_;  // Runs while there are idle workers.
  bool tending_ = false;
};

}  // namespace cukiln::detail
