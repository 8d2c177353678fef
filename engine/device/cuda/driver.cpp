#include "device/cuda/driver.hpp"

#include "device/cuda/status.hpp"
#include "diagnostics/report.hpp"
#include "platform/fork.hpp"
#include "platform/library.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail::cuda {
namespace {

Driver load_driver() {
  const Library library("libcuda.so.1");
  if (!library) {
    const auto extra = environment("LD_LIBRARY_PATH");
    fail({.code = code::no_driver,
          .message = "cannot load libcuda.so.1, the NVIDIA driver's library",
          .notes = {library.error(), fmt::format("searched: {}the loader's cache (ldconfig -p) and "
                                                 "the system's library directories",
                                                 extra.empty() ? "" : extra + ", ")},
          .fix = "install the driver (Debian: libcuda1; Ubuntu: nvidia-driver-580), or start the "
                 "container with --gpus all; compiling for a named architecture needs no driver"});
  }
  Driver driver;
  driver.path = library.path();
  const char* absent = nullptr;
#define CUKILN_BIND(name, suffix, ...) \
  if (!library.find(#name #suffix, driver.name)) absent = #name #suffix;
  CUKILN_DRIVER_FUNCTIONS(CUKILN_BIND)
#undef CUKILN_BIND
  library.find("cuStreamGetCaptureInfo_v2", driver.cuStreamGetCaptureInfo_v2);
  if (!library.find("cuMemPrefetchAsync", driver.cuMemPrefetchAsync)) absent = "cuMemPrefetchAsync";
  library.find("cuGraphAddDependencies_v2", driver.cuGraphAddDependencies_v2);
  library.find("cuStreamGetGreenCtx", driver.cuStreamGetGreenCtx);
  library.find("cuGreenCtxGetDevResource", driver.cuGreenCtxGetDevResource);
  library.find("cuLogsDumpToMemory", driver.cuLogsDumpToMemory);

  int number = 0;
  const bool has_version =
      driver.cuDriverGetVersion != nullptr && driver.cuDriverGetVersion(&number) == success;
  driver.version = Version::from_number(number);
  if (absent != nullptr || (has_version && driver.version.major < 12)) {
    fail({.code = code::driver_too_old,
          .message = fmt::format("the driver supports CUDA {}, but cukiln needs 12.0 or later",
                                 to_string(driver.version)),
          .notes = {absent != nullptr ? fmt::format("{} lacks {}", driver.path, absent)
                                      : "loaded " + driver.path},
          .fix = "update to driver 525 or later"});
  }
  if (const auto status = driver.cuInit(0); status != success) {
    auto diagnostic = explain_status(driver, status, "starting the driver");
    if (diagnostic.code == code::driver_error) diagnostic.code = code::no_driver;
    diagnostic.notes.push_back("loaded " + driver.path);
    if (const auto visible = environment("CUDA_VISIBLE_DEVICES"); !visible.empty()) {
      diagnostic.notes.push_back("CUDA_VISIBLE_DEVICES is " + visible);
    }
    fail(std::move(diagnostic));
  }
  ForkWatch::start();
  return driver;
}

}  // namespace

const Driver& Driver::get() {
  if (ForkWatch::in_child()) fail_forked();
  static const auto& driver = process_static(std::make_unique<Driver>(load_driver()));
  return driver;
}

void Driver::check(Status status, const char* doing) const {
  if (status != success) fail(explain_status(*this, status, doing));
}

int Driver::device_count() const {
  int count = 0;
  check(cuDeviceGetCount(&count), "counting the GPUs");
  if (count == 0)
    fail(code::no_device, "the driver finds no GPU", "check nvidia-smi and CUDA_VISIBLE_DEVICES");
  return count;
}

int Driver::attribute(DeviceAttribute which, int device) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "reading the GPU's properties");
  return value;
}

int Driver::green_multiprocessors(Stream stream) const {
  CUgreenCtx_st* green = nullptr;
  DeviceResource resource{};
  const bool is_green =
      cuStreamGetGreenCtx != nullptr && cuGreenCtxGetDevResource != nullptr &&
      cuStreamGetGreenCtx(stream, &green) == success && green != nullptr &&
      cuGreenCtxGetDevResource(green, &resource, DeviceResource::multiprocessors) == success;
  return is_green ? static_cast<int>(resource.count) : 0;
}

DeviceInfo Driver::describe_device(int device) const {
  using enum DeviceAttribute;
  const auto get = [&](DeviceAttribute which, int after = 0) {
    return attribute(static_cast<DeviceAttribute>(static_cast<int>(which) + after), device);
  };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  check(cuDeviceGetName(name.data(), static_cast<int>(name.size() - 1), device),
        "reading the GPU's name");
  check(cuDeviceTotalMem(&memory, device), "reading the GPU's memory size");
  return {.index = device,
          .name = name.data(),
          .architecture = to_string(Architecture{10 * get(major) + get(minor)}),
          .memory_bytes = memory,
          .l2_bytes = static_cast<std::size_t>(get(l2_bytes)),
          .multiprocessors = get(multiprocessors),
          .max_threads_per_block = get(max_threads_per_block),
          .max_threads_per_multiprocessor = get(max_threads_per_multiprocessor),
          .max_registers_per_block = get(max_registers_per_block),
          .max_shared_bytes_per_block = static_cast<std::size_t>(get(max_shared_bytes_opt_in)),
          .shared_bytes_per_multiprocessor =
              static_cast<std::size_t>(get(shared_bytes_per_multiprocessor)),
          .max_block = {get(max_block_x), get(max_block_x, 1), get(max_block_x, 2)},
          .max_grid = {get(max_grid_x), get(max_grid_x, 1), get(max_grid_x, 2)},
          .cooperative_launch = get(cooperative_launch) != 0,
          .cluster_launch = get(cluster_launch) != 0};
}

void fail_forked() {
  fail(code::forked_process,
       "CUDA was started before this process was forked, and does not work in the child",
       "exec in the child (or use posix_spawn), or fork before making the first Engine");
}

}  // namespace cukiln::detail::cuda

namespace cukiln::inline CUKILN_RELEASE {

std::vector<DeviceInfo> devices() {
  const auto& driver = detail::cuda::Driver::get();
  std::vector<DeviceInfo> found(driver.device_count());
  for (int index = 0; auto& info : found) info = driver.describe_device(index++);
  return found;
}

}  // namespace cukiln::inline CUKILN_RELEASE
