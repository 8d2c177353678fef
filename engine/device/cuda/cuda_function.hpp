#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "device/cuda/cuda_uses.hpp"

namespace cukiln::detail::cuda {

class CudaFunction final : public DeviceFunction {
 public:
  /// The context must be current. Launches are noted in `uses`, unless that is null.
  CudaFunction(CudaDevice& device, CUmod_st* module, const ImageKernel& kernel, CudaUses* uses);
  ~CudaFunction() override;

  void launch(const Shape& shape, void** arguments) override;
  CUfunc_st* handle() const override { return function_; }

 private:
  void allow_shared_bytes(std::uint32_t bytes);
  BlockAdvice compute_advice(std::uint32_t shared_bytes) override;
  void launch_in_context(const LaunchConfig& config, void** arguments, const Shape& shape);
  [[noreturn]] void fail_launch(Status status, const Shape& shape);

  // What a launch reads comes first, and is copied here so that it takes few cache lines.
  Function function_ = nullptr;
  Context context_;
  decltype(Api::cuCtxGetCurrent) get_current_context_;
  decltype(Api::cuLaunchKernelEx) launch_kernel_;
  decltype(Api::cuStreamIsCapturing) is_capturing_;  // Null if no launch is noted.
  std::atomic<std::uint32_t> allowed_shared_bytes_ = 0;
  bool notes_every_launch_;
  InFlight::Entry in_flight_;
  CudaDevice& device_;
  CudaUses* uses_;
  std::mutex opt_in_mutex_;
};

}  // namespace cukiln::detail::cuda
