#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace cukiln::detail {

/// The buffers that engines have allocated or registered on a device, for finding what a pointer
/// leads to. The driver cannot tell, as its allocation may be a whole pool.
class OwnBuffers {
 public:
  struct Extent {
    std::uint64_t start = 0;
    std::size_t bytes = 0;
    std::shared_ptr<void> owner{};
  };

  /// Returns the buffer's owner, which takes it off the list.
  std::shared_ptr<void> add(const void* start, std::size_t bytes, std::shared_ptr<void> memory,
                            bool is_allocated);
  /// In the order of their addresses.
  std::vector<Extent> list() const;
  /// Adds the owners of those that hold an address.
  void add_owners_of(std::uint64_t address, std::vector<std::shared_ptr<void>>& owners) const;

 private:
  struct Listed {
    std::size_t bytes;
    std::weak_ptr<void> owner;
    bool is_allocated;  // Then it overlaps only registered ranges.
  };
  struct List {
    std::mutex mutex;
    std::multimap<std::uint64_t, Listed> by_start;
  };
  struct Owner;

  const std::shared_ptr<List> list_ = std::make_shared<List>();
};

}  // namespace cukiln::detail
