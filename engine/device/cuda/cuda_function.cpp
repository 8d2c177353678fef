#include "device/cuda/cuda_function.hpp"

#include <algorithm>

#include "device/arguments.hpp"
#include "device/cuda/attributes.hpp"
#include "device/launch_plan.hpp"

namespace cukiln::detail::cuda {

CudaFunction::CudaFunction(CudaDevice& device, CUmod_st* module, const ImageKernel& kernel,
                           CudaUses& uses)
    : DeviceFunction(kernel.signature.name),
      context_(device.context()),
      get_current_context_(device.driver().cuCtxGetCurrent),
      launch_kernel_(device.driver().cuLaunchKernelEx),
      is_capturing_(device.driver().cuStreamIsCapturing),
      notes_every_launch_(uses.is_followed()),
      in_flight_(kernel.signature.name),
      device_(device),
      uses_(uses),
      confined_(kernel.parameter_use.confined) {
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
             .max_threads = get(max_threads),
             .shared_bytes = static_cast<std::size_t>(get(shared_bytes)),
             .local_bytes = static_cast<std::size_t>(get(local_bytes)),
             .required_block = kernel.required_block,
             .launch_bounds = kernel.usage.max_threads,
             .block_use = kernel.block_use};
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
[[gnu::noinline]] void CudaFunction::allow_shared_bytes(std::uint32_t bytes) {
  const CudaDevice::Scope scope(device_);
  const std::lock_guard lock(mutex_);
  if (bytes <= allowed_shared_bytes_) return;
  device_.check(
      device_.driver().cuFuncSetAttribute(function_, FunctionAttribute::max_dynamic_shared_bytes,
                                          static_cast<int>(bytes)),
      "raising a kernel's shared memory limit");
  allowed_shared_bytes_ = bytes;
}

BlockAdvice CudaFunction::compute_advice(std::uint32_t shared_bytes) {
  allow_shared_bytes(shared_bytes);
  const CudaDevice::Scope scope(device_);
  int blocks = 0;
  int threads = 0;
  device_.check(device_.driver().cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function_,
                                                                  nullptr, shared_bytes, 0),
                "choosing a block size");
  return {static_cast<std::uint16_t>(std::max(threads, 1)),
          static_cast<std::uint16_t>(std::min(blocks, 0xFFFF))};
}

// cuLaunchKernelEx is 1.5% faster than cuLaunchKernel, which pays for most of cukiln's checks.
[[gnu::hot]] void CudaFunction::launch(const Shape& shape, void** arguments) {
  if (ForkWatch::in_child()) fail_forked();
  if (shape.shared_bytes > allowed_shared_bytes_.load(std::memory_order_acquire))
    allow_shared_bytes(shape.shared_bytes);
  LaunchAttributes attributes;
  LaunchConfig config{shape.grid,   shape.block,       shape.shared_bytes,
                      shape.stream, attributes.data(), 0};
  if (needs_attributes(shape))
    config.attribute_count = describe_attributes(shape, device_.info(), attributes);
  // The driver takes the context from a stream that was created in one, which saves entering it.
  // Its documentation promises that only for CUkernel handles, so a refusal gets a second try.
  Context current = context_;
  if (is_default_stream(shape.stream)) get_current_context_(&current);
  if (current != context_ || launch_kernel_(&config, function_, arguments, nullptr) != success)
    launch_in_context(config, arguments, shape);
  device_.in_flight().launched(in_flight_, shape.stream);
  int capturing = 0;
  const bool is_captured = shape.stream != nullptr &&
                           (is_capturing_(shape.stream, &capturing) != success || capturing != 0);
  bool is_noted = is_captured || notes_every_launch_;
  for (const auto& argument : std::span(shape.arguments, shape.argument_count))
    is_noted |= argument.uses != nullptr && argument.uses->is_followed();
  if (is_noted) note_launch(shape, is_captured);
}

[[gnu::noinline]] void CudaFunction::note_launch(const Shape& shape, bool is_captured) {
  if (is_captured || notes_every_launch_) uses_.note(shape.stream);
  for (std::size_t i = 0; i < shape.argument_count; ++i) {
    const auto& argument = shape.arguments[i];
    if (is_captured)
      for_each_address(
          argument, [&](std::uint64_t address) { device_.lend_memory_at(address, shape.stream); });
    auto* uses = argument.uses;
    if (uses == nullptr) continue;
    if (!ParameterUse::has(confined_, i)) uses->lose_track();
    if (is_captured || uses->is_followed()) uses->note(shape.stream);
  }
}

int CudaFunction::largest_cluster(const Shape& shape) {
  constexpr std::size_t most_shapes = 256;
  const std::pair key{volume(shape.block), shape.shared_bytes};
  allow_shared_bytes(shape.shared_bytes);
  const CudaDevice::Scope scope(device_);
  const std::lock_guard lock(mutex_);
  if (const auto known = largest_clusters_.find(key); known != largest_clusters_.end())
    return known->second;
  const LaunchConfig config{shape.cluster, shape.block, shape.shared_bytes, nullptr, nullptr, 0};
  int blocks = 0;
  device_.check(device_.driver().cuOccupancyMaxPotentialClusterSize(&blocks, function_, &config),
                "finding the largest cluster");
  if (largest_clusters_.size() == most_shapes) largest_clusters_.clear();
  return largest_clusters_[key] = blocks;
}

void CudaFunction::require_resident(const Shape& shape) {
  int each = 0;
  device_.driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &each, function_, static_cast<int>(volume(shape.block)), shape.shared_bytes);
  const int green = device_.driver().green_multiprocessors(shape.stream);
  const int resident = each * (green > 0 ? green : device_.info().multiprocessors);
  if (volume(shape.grid) > static_cast<std::uint64_t>(resident))
    fail(cooperative_grid_too_large(name(), shape.grid, resident));
}

[[gnu::hot, gnu::noinline]] void CudaFunction::launch_in_context(const LaunchConfig& config,
                                                                 void** arguments,
                                                                 const Shape& shape) {
  const CudaDevice::Scope scope(device_, CudaDevice::Scope::Enter::always);
  if (const auto status = launch_kernel_(&config, function_, arguments, nullptr); status != success)
    fail_launch(status, shape);
}

[[gnu::noinline]] void CudaFunction::fail_launch(Status status, const Shape& shape) {
  auto diagnostic =
      device_.explain(status, fmt::format("launching '{}' with a grid of {} and a block of {}",
                                          name(), to_string(shape.grid), to_string(shape.block)));
  if (status == invalid_handle && shape.stream != nullptr) device_.require_own(shape.stream);
  if (status == invalid_value) {
    diagnostic.code = code::invalid_launch;
    diagnostic.message = fmt::format("the driver refuses to launch '{}' in this shape", name());
    diagnostic.fix = "check the block and the cluster against what the kernel declares";
  } else if (status == cooperative_launch_too_large) {
    require_resident(shape);
    diagnostic.code = code::invalid_launch;
    diagnostic.fix = "launch fewer blocks: clusters leave some multiprocessors unused";
  }
  fail(std::move(diagnostic));
}

}  // namespace cukiln::detail::cuda
