#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgreenCtx_st;
struct CUlinkState_st;
struct CUuserObject_st;
struct CUmod_st;
struct CUstream_st;

/// The part of the driver API that cukiln uses, declared here so that building needs no CUDA
/// headers. tests/device/cuda_abi_test.cpp holds every value and layout against cuda.h.
namespace cukiln::detail::cuda {

enum Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  deinitialized = 4,
  invalid_handle = 400,
  not_ready = 600,
  cooperative_launch_too_large = 720,
  stream_capture_implicit = 906,
};

enum class DeviceAttribute : int {
  max_threads_per_block = 1,
  max_block_x = 2,  // y and z follow.
  max_grid_x = 5,
  max_registers_per_block = 12,
  texture_alignment = 14,
  multiprocessors = 16,
  max_texture_1d_width = 21,
  max_texture_2d_width = 22,
  max_texture_2d_height = 23,
  l2_bytes = 38,
  max_threads_per_multiprocessor = 39,
  major = 75,
  minor = 76,
  shared_bytes_per_multiprocessor = 81,
  pageable_memory_access = 88,
  cooperative_launch = 95,
  max_shared_bytes_opt_in = 97,
  cluster_launch = 120,
};

enum class FunctionAttribute : int {
  max_threads = 0,
  shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8,
  required_cluster_x = 11,  // y and z follow.
  non_portable_cluster_size = 14,
};

enum class PointerAttribute : int { memory_type = 2, range_start = 11, range_size = 12 };

enum class JitOption : int {
  max_registers = 0,
  error_log = 5,
  error_log_size = 6,
  optimization_level = 7
};
enum class JitInput : int { ptx = 1, library = 4 };

struct LaunchAttribute {
  enum Id : int { cooperative = 2, cluster = 4 };
  Id id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

struct LaunchConfig {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  CUstream_st* stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

enum class Format : int { u8 = 1, u16 = 2, u32 = 3, s8 = 8, s16 = 9, s32 = 10, f32 = 32 };

struct ArrayDescriptor {
  std::size_t width;
  std::size_t height;
  Format format;
  unsigned channels;
};

struct Copy2D {
  enum Memory : int { host = 1, device = 2, array = 3 };
  struct Side {
    std::size_t x_bytes;
    std::size_t y;
    Memory memory;
    const void* host;
    const void* device;
    CUarray_st* array;
    std::size_t pitch;
  };
  Side from;
  Side to;
  std::size_t row_bytes;
  std::size_t rows;
};

struct ResourceDescriptor {
  enum Kind : int { array = 0, linear = 2 };
  Kind kind;
  const void* memory;  // The array, or the device address that the next three describe.
  Format format;
  unsigned channels;
  std::size_t bytes;
  std::array<int, 27> reserved;
};

struct TextureDescriptor {
  enum Address : int { wrap = 0, clamp = 1, mirror = 2, border = 3 };
  enum Flags : unsigned { read_as_integer = 1, normalized_coordinates = 2 };
  std::array<Address, 3> address;
  int linear_filter;
  unsigned flags;
  std::array<int, 5> mipmapping;
  std::array<float, 4> border_color;
  std::array<int, 12> reserved;
};

/// The part of a GPU that a context has.
struct DeviceResource {
  enum Type : int { multiprocessors = 1 };
  Type type;
  std::array<unsigned char, 92> reserved;
  unsigned count;
  std::array<unsigned char, 44> more_reserved;
};

inline constexpr unsigned user_object_no_destructor_sync = 1;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr int capture_mode_relaxed = 2;

using Context = CUctx_st*;
using Stream = CUstream_st*;
using Event = CUevent_st*;
using Function = CUfunc_st*;
using TextureHandle = unsigned long long;

// Name, the suffix of the version that has these parameters, and the parameters. All are in
// CUDA 12.0.
// clang-format off
#define CUKILN_DRIVER_FUNCTIONS(X) \
  X(cuInit, , unsigned) \
  X(cuDriverGetVersion, , int*) \
  X(cuGetErrorName, , Status, const char**) \
  X(cuGetErrorString, , Status, const char**) \
  X(cuDeviceGetCount, , int*) \
  X(cuDeviceGetName, , char*, int, int) \
  X(cuDeviceGetAttribute, , int*, DeviceAttribute, int) \
  X(cuDeviceTotalMem, _v2, std::size_t*, int) \
  X(cuDevicePrimaryCtxGetState, , int, unsigned*, int*) \
  X(cuDevicePrimaryCtxRetain, , Context*, int) \
  X(cuDevicePrimaryCtxRelease, _v2, int) \
  X(cuCtxGetCurrent, , Context*) \
  X(cuCtxGetDevice, , int*) \
  X(cuCtxPushCurrent, _v2, Context) \
  X(cuCtxPopCurrent, _v2, Context*) \
  X(cuCtxSynchronize, , void) \
  X(cuMemGetInfo, _v2, std::size_t*, std::size_t*) \
  X(cuMemAlloc, _v2, void**, std::size_t) \
  X(cuMemFree, _v2, void*) \
  X(cuMemAllocHost, _v2, void**, std::size_t) \
  X(cuMemFreeHost, , void*) \
  X(cuMemcpyHtoDAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpyDtoHAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpyDtoDAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpy2DAsync, _v2, const Copy2D*, Stream) \
  X(cuMemsetD8Async, , void*, unsigned char, std::size_t, Stream) \
  X(cuPointerGetAttributes, , unsigned, PointerAttribute*, void**, std::uint64_t) \
  X(cuThreadExchangeStreamCaptureMode, , int*) \
  X(cuStreamCreate, , Stream*, unsigned) \
  X(cuStreamDestroy, _v2, Stream) \
  X(cuStreamGetCtx, , Stream, Context*) \
  X(cuStreamIsCapturing, , Stream, int*) \
  X(cuStreamQuery, , Stream) \
  X(cuStreamSynchronize, , Stream) \
  X(cuStreamWaitEvent, , Stream, Event, unsigned) \
  X(cuEventCreate, , Event*, unsigned) \
  X(cuEventDestroy, _v2, Event) \
  X(cuEventRecord, , Event, Stream) \
  X(cuEventQuery, , Event) \
  X(cuEventSynchronize, , Event) \
  X(cuEventElapsedTime, , float*, Event, Event) \
  X(cuArrayCreate, _v2, CUarray_st**, const ArrayDescriptor*) \
  X(cuArrayDestroy, , CUarray_st*) \
  X(cuTexObjectCreate, , TextureHandle*, const ResourceDescriptor*, const TextureDescriptor*, const void*) \
  X(cuTexObjectDestroy, , TextureHandle) \
  X(cuTexObjectGetResourceDesc, , ResourceDescriptor*, TextureHandle) \
  X(cuUserObjectCreate, , CUuserObject_st**, void*, void (*)(void*), unsigned, unsigned) \
  X(cuUserObjectRelease, , CUuserObject_st*, unsigned) \
  X(cuGraphRetainUserObject, , CUgraph_st*, CUuserObject_st*, unsigned, unsigned) \
  X(cuLinkCreate, _v2, unsigned, JitOption*, void**, CUlinkState_st**) \
  X(cuLinkAddData, _v2, CUlinkState_st*, JitInput, const void*, std::size_t, const char*, unsigned, JitOption*, void**) \
  X(cuLinkComplete, , CUlinkState_st*, void**, std::size_t*) \
  X(cuLinkDestroy, , CUlinkState_st*) \
  X(cuModuleLoadData, , CUmod_st**, const void*) \
  X(cuModuleLoadDataEx, , CUmod_st**, const void*, unsigned, JitOption*, void**) \
  X(cuModuleUnload, , CUmod_st*) \
  X(cuModuleGetFunction, , Function*, CUmod_st*, const char*) \
  X(cuModuleGetGlobal, _v2, void**, std::size_t*, CUmod_st*, const char*) \
  X(cuFuncGetAttribute, , int*, FunctionAttribute, Function) \
  X(cuFuncSetAttribute, , Function, FunctionAttribute, int) \
  X(cuOccupancyMaxPotentialBlockSize, , int*, int*, Function, void*, std::size_t, int) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , int*, Function, int, std::size_t) \
  X(cuLaunchKernelEx, , const LaunchConfig*, Function, void**, void**)
// clang-format on

struct Api {
#define CUKILN_DECLARE(name, suffix, ...) Status (*name)(__VA_ARGS__) = nullptr;
  CUKILN_DRIVER_FUNCTIONS(CUKILN_DECLARE)
#undef CUKILN_DECLARE
  /// Apart from the rest, as CUDA 13's header declares only a later version.
  Status (*cuStreamGetCaptureInfo_v2)(Stream, int*, std::uint64_t*, CUgraph_st**, void*,
                                      void*) = nullptr;
  /// Null before CUDA 12.4.
  Status (*cuStreamGetGreenCtx)(Stream, CUgreenCtx_st**) = nullptr;
  Status (*cuGreenCtxGetDevResource)(CUgreenCtx_st*, DeviceResource*,
                                     DeviceResource::Type) = nullptr;
  /// Null before CUDA 12.9.
  Status (*cuLogsDumpToMemory)(unsigned*, char*, std::size_t*, unsigned) = nullptr;
};

}  // namespace cukiln::detail::cuda
