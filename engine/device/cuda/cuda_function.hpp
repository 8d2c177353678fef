#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "device/cuda/cuda_uses.hpp"

namespace cukiln::detail::cuda {

class CudaFunction final : public DeviceFunction {
 public:
  /// The context must be current. Launches are noted in `uses`, which is the module's.
  CudaFunction(CudaDevice& device, CUmod_st* module, const ImageKernel& kernel, CudaUses& uses);
  ~CudaFunction() override;

  void launch(const Shape& shape, void** arguments) override;
  CUfunc_st* handle() const override { return function_; }
  bool joins_graphs() const override { return true; }
  int largest_cluster(const Shape& shape) override;

  void allow_shared_bytes(std::uint32_t bytes);
  /// Throws if all the blocks cannot be resident at once.
  void require_resident(const Shape& shape);

 private:
  void note_launch(const Shape& shape, bool is_captured);
  BlockAdvice compute_advice(std::uint32_t shared_bytes) override;
  void launch_in_context(const LaunchConfig& config, void** arguments, const Shape& shape);
  [[noreturn]] void fail_launch(Status status, const Shape& shape);

  // What a launch reads comes first, and is copied here so that it takes few cache lines.
  Function function_ = nullptr;
  Context context_;
  decltype(Api::cuCtxGetCurrent) get_current_context_;
  decltype(Api::cuLaunchKernelEx) launch_kernel_;
  decltype(Api::cuStreamIsCapturing) is_capturing_;
  std::atomic<std::uint32_t> allowed_shared_bytes_ = 0;
  bool notes_every_launch_;
  InFlight::Entry in_flight_;
  CudaDevice& device_;
  CudaUses& uses_;
  const std::uint32_t confined_;  // Of ParameterUse.
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, int>
      largest_clusters_;  // By threads and bytes.
};

}  // namespace cukiln::detail::cuda
