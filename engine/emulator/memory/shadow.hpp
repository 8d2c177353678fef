#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <forward_list>
#include <mutex>

#include "platform/pages.hpp"

namespace cukiln::detail::emulator {

/// Who made an access, and when. All zeros is none.
struct Stamp {
  std::uint32_t ticket;
  std::uint32_t block : 27;
  std::uint32_t is_async : 1;
  std::uint32_t uses_async_proxy : 1;
  std::uint32_t is_for_block : 1;
  std::uint32_t is_volatile : 1;
  std::uint32_t is_in_flight : 1;  ///< An asynchronous copy that has not landed.
  std::uint32_t time;
  std::uint32_t thread : 10;
  std::uint32_t strong : 1;
  std::uint32_t swapped : 1;  ///< By compare-and-swap.
  /// For a read, that there is one in `earlier_read`. For a strong write, that a strong read saw
  /// it.
  std::uint32_t is_linked : 1;
  std::uint32_t site : 19;
};

/// The latest accesses to some memory, in layers that differ in how many bytes a stamp covers.
/// Each array of stamps is made when it is first written.
class Shadow {
 public:
  enum Role { write, read, earlier_read };

  /// A layer is named by the logarithm of the bytes that a stamp covers. In those from `of_rows`
  /// on, a stamp stands for a whole warp, whose lanes take equal parts in order.
  enum Layer { of_bytes = 0, of_words = 2, of_rows = 5, layer_count = 10 };

  explicit Shadow(std::uint64_t bytes) : bytes_(bytes) {}

  /// A bit for each layer that has stamps in this role.
  std::uint32_t layers(Role role) const { return layers_[role].load(std::memory_order_acquire); }
  /// Of one of those layers.
  Stamp* find(int layer, Role role) const { return arrays_[role][layer]; }
  Stamp* get(int layer, Role role) {
    return (layers(role) >> layer & 1) != 0 ? find(layer, role) : make(layer, role);
  }
  std::uint64_t era() const { return era_; }
  /// Forgets the stamps of another era, whose tickets mean nothing in this one.
  void enter_era(std::uint64_t era);

 private:
  Stamp* make(int layer, Role role);

  std::array<std::atomic<std::uint32_t>, 3> layers_{};
  std::array<std::array<Stamp*, layer_count>, 3> arrays_{};
  std::forward_list<Pages> pages_;
  std::uint64_t bytes_;
  std::uint64_t era_ = 0;
  std::mutex mutex_;
};

}  // namespace cukiln::detail::emulator
