#pragma once

#include "support/kernels.hpp"

namespace test {

/// `k` in `text`, checked, on the chosen device.
inline cukiln::Kernel checked_kernel(const std::string& text) {
  return device().kernel({"k.cu", text}, "k", {.checked = true});
}

/// Device memory that the chosen device's engine did not allocate.
inline std::shared_ptr<int> foreign_ints(std::size_t count) {
  if (device().device().emulated) {
    const auto buffer = std::make_shared<cukiln::Buffer<int>>(emulator().zeros<int>(count));
    return {buffer, buffer->data()};
  }
  int* memory = nullptr;
  REQUIRE(call_driver("cuCtxSetCurrent", device().context()) == 0);
  REQUIRE(call_driver("cuMemAlloc_v2", &memory, count * sizeof(int)) == 0);
  device().view(memory, count).zero();
  return {memory, [](int* address) { call_driver("cuMemFree_v2", address); }};
}

/// Launches one thread and waits. The code is empty if nothing is reported.
template <class... Arguments>
Refusal outcome_of(const cukiln::Kernel& kernel, const Arguments&... arguments) {
  return REFUSAL(kernel(cukiln::threads(1), arguments...), device().synchronize());
}

}  // namespace test
