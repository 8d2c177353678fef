#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "device/device.hpp"

namespace cukiln::detail {

/// The code that an engine has loaded last, and that has no variables to keep apart. Safe to use
/// from many threads.
class SharedModules {
 public:
  /// Loads the image unless it is here.
  std::shared_ptr<DeviceModule> load(Device& device, const std::shared_ptr<const ImageData>& image,
                                     const LoadSettings& settings);

 private:
  struct Entry {
    std::shared_ptr<const ImageData> image;  // The module may refer to it.
    std::unique_ptr<DeviceModule> module;
  };
  using Entries = std::list<std::shared_ptr<Entry>>;

  std::shared_ptr<DeviceModule> find(const ImageData& image);

  std::mutex mutex_;
  Entries entries_;  // The last used comes first.
  std::map<const ImageData*, Entries::iterator> by_image_;
  std::size_t bytes_ = 0;
};

}  // namespace cukiln::detail
