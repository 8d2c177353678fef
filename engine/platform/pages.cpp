#include "platform/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

namespace cukiln::detail {
namespace {

constexpr std::size_t least_mapped_bytes = 1 << 18;
constexpr std::align_val_t page_alignment{512};

std::byte* obtain_pages(std::size_t bytes) {
  if (bytes < least_mapped_bytes)
    return static_cast<std::byte*>(std::memset(operator new(bytes, page_alignment), 0, bytes));
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  madvise(mapped, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(mapped);
}

}  // namespace

Pages::Pages(std::size_t bytes) : bytes_(bytes), data_(obtain_pages(bytes)) {}

Pages::~Pages() {
  if (bytes_ < least_mapped_bytes) {
    operator delete(data_, page_alignment);
  } else {
    munmap(data_, bytes_);
  }
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

}  // namespace cukiln::detail
