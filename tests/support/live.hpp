#pragma once

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>

#include "support/support.hpp"

namespace test {

/// A kernel `k(int*)` that stores `value`. It is on the line after `head`.
inline std::string kernel_storing(const std::string& value, const std::string& head = "") {
  return fmt::format("{}\n__global__ void k(int* out) {{ *out = {}; }}\n", head, value);
}

/// An engine that reloads, a folder for its sources, and what its callback has heard.
class Live {
 public:
  explicit Live(cukiln::EngineOptions options = {})
      : engine(device(listening(std::move(options)))), out_(engine.zeros<int>(1)) {}

  /// Waits for the outcome of the next edit.
  cukiln::Reload next() {
    std::unique_lock lock(mutex_);
    REQUIRE(arrived_.wait_for(lock, std::chrono::minutes(1), [this] { return !heard_.empty(); }));
    auto reload = heard_.front();
    heard_.pop_front();
    return reload;
  }
  void accept() {
    const auto reload = next();
    REQUIRE_MESSAGE(reload.image, cukiln::to_text(reload.diagnostics.at(0)));
  }
  Refusal refuse() {
    const auto reload = next();
    REQUIRE(!reload.image);
    return {reload.diagnostics.at(0)};
  }
  std::size_t unheard() {
    const std::lock_guard lock(mutex_);
    return heard_.size();
  }

  /// Saves as most editors do: under another name, which then replaces the file's.
  std::string save(const std::string& name, std::string_view text) const {
    std::filesystem::rename(files.write(name + ".new", text), files.path(name));
    return files.path(name);
  }
  /// Loads `text` from k.cu.
  cukiln::Module open(std::string_view text, const cukiln::Options& options = {}) const {
    return engine.module(cukiln::Source::file(save("k.cu", text)), options);
  }

  /// What a kernel that takes an `int*` stores.
  int run(const cukiln::Kernel& kernel) const {
    kernel(cukiln::threads(1), out_);
    return out_.download()[0];
  }
  int run_next(const cukiln::Kernel& kernel) {
    accept();
    return run(kernel);
  }

 private:
  cukiln::EngineOptions listening(cukiln::EngineOptions options) {
    options.reload.enabled = true;
    options.reload.callback = [this](const cukiln::Reload& reload) {
      const std::lock_guard lock(mutex_);
      heard_.push_back(reload);
      arrived_.notify_all();
    };
    return options;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<cukiln::Reload> heard_;

 public:
  const Scratch files;
  const cukiln::Engine engine;

 private:
  cukiln::Buffer<int> out_;
};

/// It leaves the engine's context current.
inline long free_device_memory(const cukiln::Engine& engine) {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(call_driver("cuCtxSetCurrent", engine.context()) == 0);
  REQUIRE(call_driver("cuMemGetInfo_v2", &free, &total) == 0);
  return static_cast<long>(free);
}

/// The number of entries in a folder such as /proc/self/task.
inline std::ptrdiff_t count_in(const char* directory) {
  return std::distance(std::filesystem::directory_iterator(directory), {});
}

}  // namespace test
