#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cukiln/engine.hpp"

namespace cukiln::cli {

/// The kernel of that name or, of its overloads, the only one that the arguments suit.
Kernel choose_kernel(const Module& module, const std::string& name,
                     const std::vector<ArgumentSpec>& specs);

/// A launch's arguments on the device.
class DeviceArguments {
 public:
  DeviceArguments(const Engine& engine, const std::vector<ArgumentSpec>& specs,
                  const Signature& signature);

  /// Each buffer, or its first elements if `is_wanted_whole` says no for its position.
  std::map<std::size_t, Array> download(
      const std::function<bool(std::size_t)>& is_wanted_whole) const;

  std::vector<Argument> list;

 private:
  const std::vector<ArgumentSpec>& specs_;
  std::vector<ArgumentLayout> layouts_;
  std::map<std::size_t, Buffer<std::byte>> buffers_;
};

}  // namespace cukiln::cli
