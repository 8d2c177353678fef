#include "device/cuda/cuda_function.hpp"

#include <algorithm>

#include "device/launch_plan.hpp"

namespace cukiln::detail::cuda {
namespace {

std::uint64_t volume(const Extent& extent) {
  return std::uint64_t{extent[0]} * extent[1] * extent[2];
}

}  // namespace

CudaFunction::CudaFunction(CudaDevice& device, CUmod_st* module, const ImageKernel& kernel)
    : device_(device), name_(kernel.signature.name), in_flight_(name_) {
  using enum FunctionAttribute;
  const auto& driver = device.driver();
  device.check(driver.cuModuleGetFunction(&function_, module, kernel.signature.symbol.c_str()),
               "loading a kernel");
  const auto get = [&](FunctionAttribute which, std::size_t after = 0) {
    int value = 0;
    device.check(
        driver.cuFuncGetAttribute(
            &value, static_cast<FunctionAttribute>(static_cast<std::size_t>(which) + after),
            function_),
        "reading a kernel's properties");
    return value;
  };
  limits_ = {.registers = get(registers),
             .shared_bytes = static_cast<std::size_t>(get(shared_bytes)),
             .local_bytes = static_cast<std::size_t>(get(local_bytes)),
             .max_threads = get(max_threads),
             .required_block = kernel.required_block};
  allowed_shared_bytes_ = get(max_dynamic_shared_bytes);
  if (!device.info().cluster_launch) return;
  for (std::size_t i = 0; i < 3; ++i) limits_.required_cluster[i] = get(required_cluster_x, i);
  // Code is compiled for the GPU at hand, so it need not keep to the portable 8 blocks.
  driver.cuFuncSetAttribute(function_, non_portable_cluster_size, 1);
}

CudaFunction::~CudaFunction() {
  if (!ForkWatch::in_child())
    device_.in_flight().forget(in_flight_);  // Its lock may be held for good.
}

// The limit is only ever raised: lowering it would break a launch on another thread.
void CudaFunction::allow_shared_bytes(std::uint32_t bytes) {
  if (bytes <= allowed_shared_bytes_.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(opt_in_mutex_);
  if (bytes <= allowed_shared_bytes_) return;
  device_.check(
      device_.driver().cuFuncSetAttribute(function_, FunctionAttribute::max_dynamic_shared_bytes,
                                          static_cast<int>(bytes)),
      "raising a kernel's shared memory limit");
  allowed_shared_bytes_ = bytes;
}

BlockAdvice CudaFunction::advise(std::uint32_t shared_bytes) {
  auto packed = advice_.load(std::memory_order_relaxed);
  if (packed == 0 || packed >> 32 != shared_bytes) {
    const CudaDevice::Scope scope(device_);
    allow_shared_bytes(shared_bytes);
    int blocks = 0;
    int threads = 0;
    device_.check(device_.driver().cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function_,
                                                                    nullptr, shared_bytes, 0),
                  "choosing a block size");
    packed = std::uint64_t{shared_bytes} << 32 | std::clamp(blocks, 1, 0xFFFF) << 12 |
             std::max(threads, 1);
    advice_.store(packed, std::memory_order_relaxed);
  }
  return {static_cast<int>(packed & 0xFFF), static_cast<int>(packed >> 12 & 0xFFFF)};
}

// cuLaunchKernelEx is a little faster than cuLaunchKernel, which pays for entering the context.
void CudaFunction::launch(const Shape& shape, void** arguments) {
  const CudaDevice::Scope scope(device_);
  allow_shared_bytes(shape.shared_bytes);
  std::array<LaunchAttribute, 2> attributes;
  LaunchConfig config{shape.grid,   shape.block,       shape.shared_bytes,
                      shape.stream, attributes.data(), 0};
  if (shape.cooperative) attributes[config.attribute_count++] = {LaunchAttribute::cooperative, {1}};
  if (shape.cluster[0] != 0) {
    attributes[config.attribute_count++] = {LaunchAttribute::cluster,
                                            {shape.cluster[0], shape.cluster[1], shape.cluster[2]}};
  }
  const auto status = device_.driver().cuLaunchKernelEx(&config, function_, arguments, nullptr);
  if (status != success) fail_launch(status, shape);
  device_.in_flight().launched(in_flight_, shape.stream);
}

void CudaFunction::fail_launch(Status status, const Shape& shape) {
  auto diagnostic =
      device_.explain(status, fmt::format("launching '{}' with a grid of {} and a block of {}",
                                          name_, to_string(shape.grid), to_string(shape.block)));
  if (status == invalid_handle && shape.stream != nullptr) device_.require_own(shape.stream);
  if (status == invalid_value) {
    diagnostic.code = code::invalid_launch;
    diagnostic.message = fmt::format("the driver refuses to launch '{}' in this shape", name_);
    diagnostic.fix = "check the block and the cluster against what the kernel declares";
  } else if (status == cooperative_launch_too_large) {
    int resident = 0;
    device_.driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &resident, function_, static_cast<int>(volume(shape.block)), shape.shared_bytes);
    diagnostic = {.code = code::invalid_launch,
                  .message = fmt::format("cannot launch '{}': a cooperative grid of {} blocks "
                                         "exceeds the {} that fit on the device at once",
                                         name_, volume(shape.grid),
                                         resident * device_.info().multiprocessors),
                  .fix = "launch no more than that, and loop over the elements in the kernel"};
  }
  fail(std::move(diagnostic));
}

}  // namespace cukiln::detail::cuda
