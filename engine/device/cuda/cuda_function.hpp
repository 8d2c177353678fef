#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "device/cuda/cuda_device.hpp"

namespace cukiln::detail::cuda {

class CudaFunction final : public DeviceFunction {
 public:
  /// The context must be current.
  CudaFunction(CudaDevice& device, CUmod_st* module, const ImageKernel& kernel);
  ~CudaFunction() override;

  BlockAdvice advise(std::uint32_t shared_bytes) override;
  void launch(const Shape& shape, void** arguments) override;
  CUfunc_st* handle() const override { return function_; }

 private:
  void allow_shared_bytes(std::uint32_t bytes);
  [[noreturn]] void fail_launch(Status status, const Shape& shape);

  CudaDevice& device_;
  Function function_ = nullptr;
  std::string name_;
  InFlight::Entry in_flight_;
  std::mutex opt_in_mutex_;
  std::atomic<std::uint32_t> allowed_shared_bytes_ = 0;
  /// The last answer of `advise` with its question, in one word so that it needs no lock.
  std::atomic<std::uint64_t> advice_ = 0;
};

}  // namespace cukiln::detail::cuda
