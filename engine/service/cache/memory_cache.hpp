#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "compile/request/request.hpp"
#include "service/cache/cache_places.hpp"

namespace cukiln::detail {

using SharedResult = std::shared_ptr<const BuildResult>;

/// Safe to use from many threads.
class MemoryCache {
 public:
  explicit MemoryCache(std::size_t limit) : limit_(limit) {}

  /// A result whose dependencies hold, or null.
  SharedResult find(const std::string& key, const BuildRequest& request);
  void store(const std::string& key, SharedResult result, std::size_t bytes);

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::string key;
    SharedResult result;
    std::size_t bytes;
    Clock::time_point stamps_trusted_until{};
  };
  using Entries = std::list<Entry>;

  void erase(Entries::iterator entry);

  const std::size_t limit_;
  std::mutex mutex_;
  Entries entries_;                                             // The last used comes first.
  std::map<std::string, std::list<Entries::iterator>> by_key_;  // The last stored comes first.
  std::size_t bytes_ = 0;
};

}  // namespace cukiln::detail
