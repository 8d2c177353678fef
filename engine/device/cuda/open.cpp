#include <map>

#include "device/cuda/cuda_device.hpp"
#include "diagnostics/text.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

struct OpenDevices {
  std::mutex mutex;
  std::map<std::pair<cuda::Context, int>, std::weak_ptr<Device>> by_context;
};

std::shared_ptr<void> retain_primary(const cuda::Driver& driver, int index) {
  cuda::Context context = nullptr;
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, index), "creating the GPU's context");
  return {context, [&driver, index](void*) {
            if (!ForkWatch::in_child()) driver.cuDevicePrimaryCtxRelease(index);
          }};
}

/// A reference to `context` if it is the primary one. Asks first, so as not to create that.
std::shared_ptr<void> retain_if_primary(const cuda::Driver& driver, int index,
                                        cuda::Context context) {
  unsigned flags = 0;
  int active = 0;
  driver.check(driver.cuDevicePrimaryCtxGetState(index, &flags, &active),
               "examining the current context");
  auto primary = active != 0 ? retain_primary(driver, index) : nullptr;
  return primary.get() == context ? primary : nullptr;
}

}  // namespace

std::shared_ptr<Device> open_cuda_device(std::optional<std::uint64_t> index) {
  const auto& driver = cuda::Driver::get();
  const int count = driver.device_count();
  if (index && *index >= static_cast<std::uint64_t>(count)) {
    fail(code::no_device,
         fmt::format("there is no GPU {}: this process sees {}", *index, counted(count, "GPU")),
         "GPUs count from 0, among those in CUDA_VISIBLE_DEVICES; 'cukiln doctor' lists them");
  }

  cuda::Context context = nullptr;
  int number = static_cast<int>(index.value_or(0));
  std::shared_ptr<void> primary;
  int green_multiprocessors = 0;
  if (!index) driver.check(driver.cuCtxGetCurrent(&context), "finding the current context");
  if (context != nullptr) {
    driver.check(driver.cuCtxGetDevice(&number), "examining the current context");
    green_multiprocessors = driver.green_multiprocessors(nullptr);
    primary = green_multiprocessors > 0 ? retain_primary(driver, number)
                                        : retain_if_primary(driver, number, context);
  } else {
    primary = retain_primary(driver, number);
    context = static_cast<cuda::Context>(primary.get());
  }

  static auto& open = process_static<OpenDevices>();
  const std::lock_guard lock(open.mutex);
  std::erase_if(open.by_context, [](const auto& entry) { return entry.second.expired(); });
  auto& known = open.by_context[{context, number}];
  auto device = known.lock();
  if (device) return device;
  auto info = driver.describe_device(number);
  if (green_multiprocessors > 0) info.multiprocessors = green_multiprocessors;
  known = device = std::make_shared<cuda::CudaDevice>(driver, info, context, std::move(primary));
  return device;
}

}  // namespace cukiln::detail
