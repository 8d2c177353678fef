#pragma once

#include <cstddef>

namespace cukiln::detail {

/// Zeroed memory, aligned to 512 bytes. A large amount costs only the pages that are touched.
class Pages {
 public:
  /// Throws std::bad_alloc.
  explicit Pages(std::size_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::size_t bytes_;
  std::byte* data_;
};

std::size_t physical_memory_bytes();

}  // namespace cukiln::detail
