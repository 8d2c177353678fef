#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "platform/barrier.hpp"

namespace cukiln::detail {

/// Counts the launches of a live kernel that are being queued, so that a swap can wait for them.
///
/// Two locked instructions would add 0.4% to a launch. So the first thread that passes owns the
/// gate and counts with plain stores, and a swap pays for that with a barrier on all threads.
class Gate {
 public:
  /// The gate of a kernel that is not live is always open, and counts nothing.
  explicit Gate(bool is_live)
      : owner_(!is_live                           ? not_live
               : prepare_barrier_on_all_threads() ? vacant
                                                  : never_owned) {}

  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate) {
      using enum std::memory_order;
      const auto owner = gate.owner_.load(relaxed);
      if (owner == not_live) return;
      const auto thread = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
      if (owner == thread) [[likely]] {
        kind_ = Kind::owners;
        gate.owner_inside_.store(true, relaxed);
        std::atomic_signal_fence(seq_cst);
        is_open_ = gate.state_.load(acquire) < closed;
        return;
      }
      kind_ = Kind::counted;
      if (auto expected = vacant; owner == vacant)
        gate.owner_.compare_exchange_strong(expected, thread);
      is_open_ = gate.state_.fetch_add(1, acquire) < closed;
    }
    ~Pass() {
      if (kind_ == Kind::owners) gate_.owner_inside_.store(false, std::memory_order_release);
      if (kind_ == Kind::counted) gate_.state_.fetch_sub(1, std::memory_order_release);
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    explicit operator bool() const { return is_open_; }

   private:
    enum class Kind { free, owners, counted };

    Gate& gate_;
    Kind kind_ = Kind::free;
    bool is_open_ = true;
  };

  void close() { state_ |= closed; }
  void open() { state_ &= ~closed; }
  /// After `close`.
  void wait_until_empty() const {
    if (owner_ > never_owned) barrier_on_all_threads();
    while (state_ != closed || owner_inside_)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }

 private:
  static constexpr std::uint32_t closed = 1U << 31;
  static constexpr std::uintptr_t not_live = 0;
  static constexpr std::uintptr_t vacant = 1;
  static constexpr std::uintptr_t never_owned = 2;

  std::atomic<std::uintptr_t> owner_;
  std::atomic<std::uint32_t> state_{0};
  std::atomic<bool> owner_inside_{false};
};

}  // namespace cukiln::detail
