#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "compile/tools/precompiled_header.hpp"

namespace cukiln::detail {

/// NVRTC's heap for precompiled headers, as a worker's own `mmap` manages it.
class HeaderHeap {
 public:
  /// NVRTC would let Linux choose. With 0 it still does.
  void place_at(std::uintptr_t start) { start_ = start; }
  std::uintptr_t start() const { return start_; }

  void* map(void* address, std::size_t bytes, int access, int flags, int file, off_t offset) {
    const auto wanted = reinterpret_cast<std::uintptr_t>(address);
    if (start_ != 0 && file < 0 && bytes == header_heap_bytes &&
        (wanted == 0 || wanted == start_)) {
      auto* heap = map_as_asked(start_, bytes, access, flags | MAP_FIXED, file, offset);
      const bool is_ready = heap != MAP_FAILED && access == read_and_write;
      if (is_ready) madvise(heap, bytes, MADV_HUGEPAGE);
      untouched_ = is_ready ? 0 : header_heap_bytes;
      return heap;
    }
    if (const auto place = wanted - start_; start_ != 0 && place < header_heap_bytes) {
      const bool is_untouched = place >= untouched_ && bytes <= header_heap_bytes - place;
      untouched_ = std::max(untouched_, place + bytes);
      // NVRTC takes each 64 KiB of zeros from a scratch file, at two faults for a small page. The
      // heap has zeros there already, in huge pages. A header's file is only open for reading.
      if (is_untouched && access == read_and_write && flags == (MAP_PRIVATE | MAP_FIXED) &&
          (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR)
        return address;
    }
    return map_as_asked(wanted, bytes, access, flags, file, offset);
  }

 private:
  static constexpr int read_and_write = PROT_READ | PROT_WRITE;

  static void* map_as_asked(std::uintptr_t start, std::size_t bytes, int access, int flags,
                            int file, off_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(syscall(SYS_mmap, start, bytes, access, flags, file, offset));
  }

  std::uintptr_t start_ = 0;
  std::size_t untouched_ = header_heap_bytes;  // Nothing from this offset on has been mapped anew.
};

}  // namespace cukiln::detail
