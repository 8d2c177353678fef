#include "platform/interrupt.hpp"

#include <utility>

#include "platform/host_call.hpp"

namespace cukiln::detail {
namespace {

struct ThreadInterrupts {
  void (*check)() = nullptr;
  std::chrono::steady_clock::time_point due{};  // Zero until the first wait.
};
constinit thread_local ThreadInterrupts thread_interrupts;

}  // namespace

void check_for_interrupt() {
  auto& [check, due] = thread_interrupts;
  if (check == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < due) return;
  // A call that ends at once never pays for a check.
  if (std::exchange(due, now + wait_step / 2) == decltype(now){}) return;
  auto* const called = std::exchange(check, nullptr);
  called();
  check = called;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

InterruptCheck::InterruptCheck(void (*check)()) noexcept
    : outer_(std::exchange(detail::thread_interrupts, {check}).check) {}

InterruptCheck::~InterruptCheck() {
  detail::thread_interrupts.check = outer_;
}

}  // namespace cukiln::inline CUKILN_RELEASE
