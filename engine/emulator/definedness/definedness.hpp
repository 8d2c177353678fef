#pragma once

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "emulator/definedness/taint.hpp"
#include "platform/pages.hpp"

namespace cukiln::detail::emulator {

/// Which bits of some memory are undefined. It takes a byte for each byte that a checked kernel
/// writes, 16 more for each word that gets an undefined value, and nothing while all is defined.
class Definedness {
 public:
  Definedness(std::uint64_t bytes, bool is_defined)
      : bytes_(bytes), defined_(is_defined ? 0 : 0xFF) {}

  std::uint64_t size() const { return bytes_; }

  // For checked kernels, after `open`. Threads lock the bytes that they share.
  void open();
  [[gnu::always_inline]] bool is_defined(std::uint64_t offset, std::size_t bytes) const {
    const auto* masks = masks_.load(std::memory_order_acquire);
    if (masks == nullptr) return true;
    if (bytes != 4) return is_all_defined(masks + offset, bytes);
    std::uint32_t word = 0;
    std::memcpy(&word, masks + offset, 4);
    return word == defined_ * 0x0101'0101U;
  }
  [[gnu::always_inline]] void define(std::uint64_t offset, std::size_t bytes) {
    auto* masks = masks_.load(std::memory_order_acquire);
    if (masks == nullptr) return;
    bytes == 4 ? std::memset(masks + offset, defined_, 4)
               : std::memset(masks + offset, defined_, bytes);
  }
  /// For shared memory, after `start_over`: a bit for each that is defined.
  const std::byte* defined_bits() const {
    return reinterpret_cast<const std::byte*>(masks_.load(std::memory_order_relaxed));
  }
  Taint at(std::uint64_t offset) const;
  void set(std::uint64_t offset, const Taint& byte);
  /// Global memory keeps the causes that it is given.
  void keep(const Cause& cause);
  /// For shared and local memory, whose first `bytes` are used again.
  void start_over(std::uint64_t bytes);

  // For the host, and for kernels without checks.
  void define_all();
  void fill(std::uint64_t offset, std::uint64_t bytes);
  void copy(std::uint64_t offset, Definedness& source, std::uint64_t from, std::uint64_t bytes);
  /// The offset of the first byte that was computed from an undefined value.
  std::optional<std::uint64_t> find_computed(std::uint64_t offset, std::uint64_t bytes) const;

 private:
  struct Origin {
    const Cause* cause;
    std::uint64_t offset : 59;
    std::uint64_t bytes : 4;  // Those of the word that it holds for.
    bool is_computed : 1;
  };

  bool is_all_defined(const std::uint8_t* masks, std::size_t bytes) const;
  std::uint8_t* make_masks();
  Origin* make_origins();

  const std::uint64_t bytes_;
  /// The mask of a defined byte. Fresh pages, which are zeros, stand for how the memory began.
  std::uint8_t defined_;
  std::atomic<std::uint8_t*> masks_ = nullptr;
  std::atomic<Origin*> origins_ = nullptr;
  std::optional<Pages> mask_pages_;
  std::optional<Pages> origin_pages_;
  std::map<std::uint64_t, std::uint64_t> filled_;  // Until there are masks: ends, by their starts.
  std::set<std::shared_ptr<const Cause>> causes_;
  std::mutex mutex_;
};

}  // namespace cukiln::detail::emulator
