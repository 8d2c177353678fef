#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "image/image.hpp"

namespace cukiln::detail {

/// One version of a module's code, with its variables.
class LoadedCode {
 public:
  LoadedCode(Device& device, std::shared_ptr<const ImageData> data,
             std::shared_ptr<DeviceModule> loaded, const LoadSettings& settings);

  /// Gives each variable the value that it has in `old`, unless its type or its initializer has
  /// changed. No work may be using the variables, and none is afterwards.
  void inherit_variables(LoadedCode& old);
  bool is_in_a_graph() const {
    return module->uses() != nullptr && module->uses()->is_in_a_graph();
  }

  const std::shared_ptr<const ImageData> image;
  const std::shared_ptr<DeviceModule> module;
  std::atomic<bool> exposed{false};  ///< The host has a raw handle or address of it.

 private:
  using Words = std::vector<std::uint64_t>;

  struct Storage {
    const ImageVariable* variable;
    void* address;
    Words first_value{};  ///< If its initializer has addresses.
  };

  /// Its own, which no capture of the host's takes in.
  CUstream_st* stream();
  Words read(const Storage& storage);

  Device& device_;
  std::shared_ptr<CUstream_st> stream_;
  std::map<std::string, Storage> storage_;  // By name, and only if the code is replaceable.
};

}  // namespace cukiln::detail
