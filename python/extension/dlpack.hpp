#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

/// The parts of DLPack 1's binary interface that nanobind does not declare.
namespace cukiln::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;
using Type = nanobind::dlpack::dtype;

enum DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

/// In a capsule named "dltensor_versioned". One named "dltensor" begins with a plain Tensor.
struct VersionedTensor {
  Version version;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};
inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

/// In a type's `__dlpack_c_exchange_api__`. Each function returns 0, or sets a Python exception.
struct ExchangeApi {
  Version version;
  const ExchangeApi* earlier;
  void* allocate;
  void* to_managed_tensor;
  void* from_managed_tensor;
  int (*describe)(void* object, Tensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

}  // namespace cukiln::python::dlpack
