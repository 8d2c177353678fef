#include "opencl.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "measure.hpp"

namespace bench {

template <class Result, class... Arguments>
Result Pocl::call(const char* name, Arguments... arguments) const {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
}

std::unique_ptr<Pocl> Pocl::open() {
  constexpr std::uint64_t device_type_cpu = 2;
  setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  auto pocl = std::make_unique<Pocl>();
  pocl->library_ = dlopen("libOpenCL.so.1", RTLD_NOW);
  void* platform = nullptr;
  void* device = nullptr;
  if (pocl->library_ == nullptr || pocl->call("clGetPlatformIDs", 1, &platform, nullptr) != 0 ||
      pocl->call("clGetDeviceIDs", platform, device_type_cpu, 1, &device, nullptr) != 0)
    return nullptr;
  const auto source = opencl_kernels();
  const char* text = source.c_str();
  pocl->context_ =
      pocl->call<void*>("clCreateContext", nullptr, 1, &device, nullptr, nullptr, nullptr);
  pocl->queue_ =
      pocl->call<void*>("clCreateCommandQueue", pocl->context_, device, std::uint64_t{0}, nullptr);
  pocl->program_ =
      pocl->call<void*>("clCreateProgramWithSource", pocl->context_, 1, &text, nullptr, nullptr);
  if (pocl->call("clBuildProgram", pocl->program_, 1, &device, "", nullptr, nullptr) != 0)
    return nullptr;
  return pocl;
}

double Pocl::run(const Workload& workload, Words& output) const {
  const auto upload = [this](const Words& words) {
    constexpr std::uint64_t copy_host_pointer = 1 << 5;
    return call<void*>("clCreateBuffer", context_, copy_host_pointer, 4 * words.size(),
                       words.data(), nullptr);
  };
  const std::array buffers{upload(workload.input), upload(Words(output.size()))};
  auto* kernel = call<void*>("clCreateKernel", program_, workload.name, nullptr);
  for (int i = 0; i < 2; ++i) call("clSetKernelArg", kernel, i, sizeof(void*), &buffers.at(i));
  call("clSetKernelArg", kernel, 2, sizeof(int), &workload.n);
  const double time = milliseconds([&] {
    call("clEnqueueNDRangeKernel", queue_, kernel, 2, nullptr, workload.threads.data(),
         workload.block.data(), 0, nullptr, nullptr);
    call("clFinish", queue_);
  });
  call("clEnqueueReadBuffer", queue_, buffers[1], 1, std::size_t{0}, 4 * output.size(),
       output.data(), 0, nullptr, nullptr);
  for (auto* buffer : buffers) call("clReleaseMemObject", buffer);
  return time;
}

}  // namespace bench
