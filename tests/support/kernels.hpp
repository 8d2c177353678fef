#pragma once

#include "support/support.hpp"

/// What a macro expands to, as a string, so that the host and a kernel can share code.
#define TEXT_OF(...) TEXT_OF_TOKENS(__VA_ARGS__)
#define TEXT_OF_TOKENS(...) #__VA_ARGS__

namespace test {

/// Launches `k(T* out)` on the chosen device over `count` zeros, and returns them.
template <class T>
std::vector<T> run_kernel(const std::string& text, const cukiln::Launch& launch, std::size_t count,
                          const cukiln::Options& options = {}) {
  const auto engine = device();
  const auto out = engine.zeros<T>(count);
  engine.kernel({"k.cu", text}, "k", options)(launch, out);
  return out.download();
}

/// What the module's `answer(int* out, int n)` writes for 6.
inline int run_answer(const cukiln::Engine& engine, const cukiln::Module& module) {
  const auto out = engine.zeros<int>(1);
  module.kernel("answer")(cukiln::threads(1), out, 6);
  return out.download()[0];
}

/// `value(0)`, `value(1)` and so on.
template <class Value>
auto tabulate(int count, const Value& value) {
  std::vector<decltype(value(0))> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(value(i));
  return values;
}

inline cukiln::Engine emulator() {
  static const cukiln::Engine engine({.device = "emulator", .launch_timeout_seconds = 60});
  return engine;
}

/// Emulates `k(int* x)` over 100 zeros, and returns the report. Its message is "nothing was thrown"
/// if there is none.
inline Refusal fault_of(const std::string& text, const cukiln::Launch& launch,
                        const cukiln::Options& options = {}) {
  const auto engine = emulator();
  const auto kernel = engine.kernel({"k.cu", text}, "k", options);
  const auto x = engine.zeros<int>(100);
  return REFUSAL(kernel(launch, x), engine.synchronize());
}

}  // namespace test
