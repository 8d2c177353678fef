#include "core/open_device.hpp"

namespace cukiln::detail {

std::shared_ptr<Device> open_device(const std::string& choice, const Log& log) {
  return open_named_device(first_device_in(choice), log);
}

}  // namespace cukiln::detail
