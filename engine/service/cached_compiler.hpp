#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "compile/tools/lazy_toolkit.hpp"
#include "cukiln/compiler.hpp"
#include "platform/log.hpp"
#include "service/cache/disk_cache.hpp"
#include "service/cache/memory_cache.hpp"
#include "service/workers/pool.hpp"

namespace cukiln::detail {

/// Gets the result of a request from the nearest place that has it: memory, a compile in flight,
/// the disk, another process's compile, a worker, or else the compiler in this process.
class Supply {
 public:
  struct Delivery {
    SharedResult result;
    CacheUse cache = CacheUse::off;
    std::optional<Diagnostic> warning{};  ///< About the machine, and so no part of the result.
  };

  /// `options` has its defaults filled in.
  Supply(const CompilerOptions& options, Version driver);

  /// `stop` is for the compile of an edit. Setting it may make this throw Stopped. The result is
  /// not kept in memory, which a day of edits would fill.
  Delivery get(const BuildRequest& request, const std::atomic<bool>* stop);
  CacheCounts counts() const { return {memory_hits_, disk_hits_, misses_}; }
  unsigned parallelism() { return pool_.size(); }

 private:
  struct Ticket {
    const BuildRequest& request;
    std::string key;
    bool uses_cache;
    const std::atomic<bool>* stop;
  };

  Delivery share_or_fetch(const Ticket& ticket);
  Delivery fetch(const Ticket& ticket);
  SharedResult find_in_memory(const Ticket& ticket);
  SharedResult find_on_disk(const Ticket& ticket);
  Delivery compile(const Ticket& ticket);
  void store(const Ticket& ticket, const SharedResult& result);

  const CompilerOptions& options_;
  const Log log_;
  const ToolSettings settings_;
  const std::string identity_;  // Of cukiln and the toolkit.
  MemoryCache memory_;
  const DiskCache disk_;
  Pool pool_;
  Tools own_tools_;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<SharedResult>> in_flight_;
  std::atomic<std::size_t> memory_hits_{0};
  std::atomic<std::size_t> disk_hits_{0};
  std::atomic<std::size_t> misses_{0};
  std::atomic<bool> warned_of_worker_{false};
  std::atomic<bool> warned_of_disk_{false};
};

}  // namespace cukiln::detail
