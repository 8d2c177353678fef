#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "cukiln/workers.hpp"
#include "service/workers/concurrency_limit.hpp"
#include "service/workers/worker.hpp"

namespace cukiln::detail {

/// Starts workers on demand and ends them when they are idle. Safe to use from many threads.
class WorkerPool {
 public:
  /// `headers` is where workers keep precompiled ones.
  WorkerPool(WorkerOptions options, WorkerProgram program, std::optional<CachePlaces> headers);
  ~WorkerPool();

  /// How many may compile at once.
  unsigned size() { return limit_.count(); }
  /// Waits for a worker and for its answer. `encoded` is `request`. A crash or a limit is a result.
  /// Throws NoWorker, Stopped, and whatever find_header throws.
  BuildResult compile(const ToolSettings& tools, const BuildRequest& request,
                      std::string_view encoded, const CompileControl& control);

 private:
  struct Slot {
    std::unique_ptr<Worker> worker{};  // Null until one is started.
    Precompiled precompiled = Precompiled::nothing;
    std::string heavy_source{};  // The last source with heavy headers that it compiled.
    Worker::Clock::time_point idle_since{};
  };

  Slot take(const std::string& heavy_source);
  void give_back(Slot slot);
  Worker::Clock::time_point end_of(const Slot& slot) const;
  void start_precompiling();
  void watch_idle();

  const WorkerOptions options_;
  const WorkerProgram program_;
  const std::optional<CachePlaces> headers_;
  ConcurrencyLimit own_limit_;
  ConcurrencyLimit& limit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Slot> idle_;  // The last used comes first.
  unsigned busy_ = 0;
  std::thread idle_watcher_;  // Runs while there are idle workers.
  bool is_watching_ = false;
};

}  // namespace cukiln::detail
