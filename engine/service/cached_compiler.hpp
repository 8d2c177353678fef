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
#include "service/compile_control.hpp"
#include "service/workers/pool.hpp"

namespace cukiln::detail {

/// Gets the result of a request from the nearest place that has it: memory, a compile in flight,
/// the disk, another process's compile, a worker, or else the compiler in this process.
class CachedCompiler {
 public:
  struct Outcome {
    SharedResult result;
    CacheUse cache = CacheUse::off;
    std::optional<Diagnostic> warning{};  ///< About the machine, and so no part of the result.
  };

  /// `options` has its defaults filled in.
  CachedCompiler(const CompilerOptions& options, Version driver, Log log, WorkerProgram program);

  Outcome get(const BuildRequest& request, const CompileControl& control);
  bool is_on_disk(const BuildRequest& request) const;
  CacheCounts counts() const { return {memory_hits_, disk_hits_, misses_}; }
  unsigned parallelism() { return pool_.size(); }

 private:
  struct Lookup {
    const BuildRequest& request;
    std::string key;
    bool uses_cache;
    const CompileControl& control;
  };

  Outcome share_or_fetch(const Lookup& lookup);
  Outcome fetch(const Lookup& lookup);
  FileLock claim(const Lookup& lookup);
  SharedResult find_in_memory(const Lookup& lookup);
  SharedResult find_on_disk(const Lookup& lookup);
  Outcome compile(const Lookup& lookup);
  void store(const Lookup& lookup, const SharedResult& result);

  const CompilerOptions& options_;
  const Log log_;
  const ToolSettings settings_;
  const std::string settings_digest_;
  const FoundToolkit toolkit_;  // The one that a compile would choose now.
  MemoryCache memory_;
  const DiskCache disk_;
  WorkerPool pool_;
  LazyToolkit own_tools_;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<SharedResult>> in_flight_;
  std::atomic<std::size_t> memory_hits_{0};
  std::atomic<std::size_t> disk_hits_{0};
  std::atomic<std::size_t> misses_{0};
  std::atomic<bool> warned_of_worker_{false};
  std::atomic<bool> warned_of_disk_{false};
};

}  // namespace cukiln::detail
