#pragma once

#include <memory>

#include "device/device.hpp"

namespace cukiln::detail {

struct StreamState {
  std::shared_ptr<Device> device;
  std::shared_ptr<CUstream_st> handle;  ///< Owns nothing if the stream is the host's.
};

struct TrackerState {
  std::shared_ptr<Device> device;
  std::shared_ptr<Uses> uses;  ///< Null on a device that queues no work.
};

struct EventState {
  std::shared_ptr<Device> device;
  std::shared_ptr<CUevent_st> handle;
};

}  // namespace cukiln::detail
