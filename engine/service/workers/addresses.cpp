#include "service/workers/addresses.hpp"

#include <sys/mman.h>

#include <bit>

#include "compile/tools/precompiled_header.hpp"

namespace cukiln::detail {

namespace {

/// Addresses alone, with no memory behind them.
class Reservation {
 public:
  /// Anywhere, if `start` is 0.
  Reservation(std::uintptr_t start, std::size_t size) : size_(size) {
    void* const wanted = reinterpret_cast<void*>(start);  // NOLINT(performance-no-int-to-ptr)
    const int place = start != 0 ? MAP_FIXED_NOREPLACE : 0;
    memory_ =
        mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | place, -1, 0);
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (start() != 0) munmap(static_cast<char*>(memory_) + kept_, size_ - kept_);
  }

  std::uintptr_t start() const {
    return memory_ == MAP_FAILED ? 0 : reinterpret_cast<std::uintptr_t>(memory_);
  }
  void keep_first(std::size_t bytes) { kept_ = bytes; }

 private:
  std::size_t size_;
  void* memory_;
  std::size_t kept_ = 0;
};

}  // namespace

std::uintptr_t load_at_fixed_address(const std::function<void()>& load) {
  constexpr std::size_t larger_than_holes = std::size_t{16} << 20;
  const Reservation higher(0, larger_than_holes);
  const Reservation lowest(0, larger_than_holes);
  const bool maps_downward = lowest.start() < higher.start();  // QEMU does not.
  const auto top = std::bit_ceil(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  // The first lies above the program. The second is for an unlimited stack, below which libraries
  // begin far lower.
  for (const auto start : {top / 16 * 13, top / 64}) {
    if (!maps_downward || start + header_heap_bytes >= lowest.start()) continue;
    Reservation all(start, lowest.start() - start);
    if (all.start() != start) break;
    all.keep_first(header_heap_bytes);
    load();
    return start;
  }
  return 0;
}

bool is_at_fixed_address(const void* function, std::uintptr_t reserved) {
  const auto address = reinterpret_cast<std::uintptr_t>(function);
  return address < reserved && reserved - address < (std::uintptr_t{1} << 30);
}

}  // namespace cukiln::detail
