#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

/// A libcuda.so.1 that runs nothing: it has host memory for device memory, and records launches.
/// It stands in for machines that a test cannot have, such as one with two GPUs or an old driver.
///
/// The environment configures it: FAKE_GPUS ("90,80"; "90/114" gives the multiprocessors too),
/// FAKE_DRIVER_VERSION, FAKE_INIT_STATUS, FAKE_LOAD_STATUS and FAKE_LOAD_LOG.
struct FakeDriver {
  int launches = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::array<char, 128> symbol{};
  void* launch_context = nullptr;

  int arguments_to_record = 0;
  std::array<std::uint64_t, 8> arguments{};  ///< The first 8 bytes of each.

  int fault = 0;  ///< What waiting returns.
  std::atomic<int> modules{0};
  int allocations = 0;
  int shared_limit = 0;

  template <class T>
  T argument(int index) const {
    T value;
    std::memcpy(&value, &arguments.at(index), sizeof(T));
    return value;
  }
};

FakeDriver& fake_driver();
