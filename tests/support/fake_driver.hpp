#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <set>

/// A libcuda.so.1 that runs nothing: it has host memory for device memory, and records launches.
/// It stands in for machines that a test cannot have, such as one with two GPUs or an old driver.
///
/// The environment configures it: FAKE_GPUS ("90,80"; "90/114" gives the multiprocessors too),
/// FAKE_DRIVER_VERSION, FAKE_POOLS, FAKE_INIT_STATUS, FAKE_LOAD_STATUS and FAKE_LOAD_LOG.
struct FakeDriver {
  static constexpr std::size_t memory_bytes = 256 << 20;

  std::mutex mutex;
  int launches = 0;
  std::array<std::uint32_t, 16> attributes{};  ///< The first word of each, by its id.
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::array<char, 128> symbol{};
  void* launch_context = nullptr;

  int arguments_to_record = 0;
  std::array<std::uint64_t, 8> arguments{};  ///< The first 8 bytes of each.

  int fault = 0;  ///< What waiting returns.
  std::atomic<int> modules{0};
  std::atomic<int> allocations{0};
  std::size_t allocated_bytes = 0;
  /// Work in these streams ends only if the host waits for it, which is counted.
  std::set<const void*> busy;
  int waits = 0;
  const void* captured = nullptr;  ///< Any other stream is not being captured.
  /// As when the host has destroyed all that it captured.
  void end_graphs();
  int shared_limit = 0;

  template <class T>
  T argument(int index) const {
    T value;
    std::memcpy(&value, &arguments.at(index), sizeof(T));
    return value;
  }
};

FakeDriver& fake_driver();
