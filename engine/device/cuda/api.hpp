#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUgreenCtx_st;
struct CUlinkState_st;
struct CUmemPoolHandle_st;
struct CUmipmappedArray_st;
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
  invalid_device = 101,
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
  max_texture_1d = 21,  // The other sizes of a texture follow its width.
  max_texture_2d = 22,
  max_texture_3d = 24,
  max_texture_2d_layered = 27,
  l2_bytes = 38,
  max_threads_per_multiprocessor = 39,
  max_texture_1d_layered = 42,
  texture_pitch_alignment = 51,
  max_surface_1d = 55,
  max_texture_1d_linear = 69,
  max_texture_2d_linear = 70,
  max_texture_2d_mipmapped = 73,
  major = 75,
  minor = 76,
  max_texture_1d_mipmapped = 77,
  shared_bytes_per_multiprocessor = 81,
  pageable_memory_access = 88,
  cooperative_launch = 95,
  max_shared_bytes_opt_in = 97,
  max_persisting_l2_bytes = 108,
  max_l2_window_bytes = 109,
  memory_pools = 115,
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

enum class PointerAttribute : int {
  memory_type = 2,
  is_managed = 8,
  device_ordinal = 9,
  range_start = 11,
  range_size = 12
};

enum class JitOption : int {
  max_registers = 0,
  error_log = 5,
  error_log_size = 6,
  optimization_level = 7
};
enum class JitInput : int { ptx = 1, library = 4 };

struct LaunchAttribute {
  enum Id : int {
    l2_window = 1,
    cooperative = 2,
    cluster = 4,
    dependent = 6,
    priority = 8,
    carveout = 14
  };
  Id id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

struct AccessPolicyWindow {
  enum Property : int { normal = 0, streaming = 1, persisting = 2 };
  std::uintptr_t address;
  std::size_t bytes;
  float hit_ratio;
  Property hit;
  Property miss;
};

struct LaunchConfig {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  CUstream_st* stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct PoolProperties {
  int allocation_type = 1;  // Pinned.
  int handle_types = 0;
  int location_type = 1;  // A device.
  int device = 0;
  std::array<std::uint64_t, 9> reserved{};
};

enum class Format : int { u8 = 1, u16 = 2, u32 = 3, s8 = 8, s16 = 9, s32 = 10, f16 = 16, f32 = 32 };

struct ArrayDescriptor {
  enum Flags : unsigned { layered = 1, surface = 2 };
  std::size_t width;
  std::size_t height;
  std::size_t depth;
  Format format;
  unsigned channels;
  unsigned flags;
};

struct Copy3D {
  enum Memory : int { host = 1, device = 2, array = 3, unified = 4 };
  struct Side {
    std::array<std::size_t, 4> start;
    Memory memory;
    const void* host;
    const void* device;
    CUarray_st* array;
    void* reserved;
    std::size_t pitch;
    std::size_t rows;

    static Side at(const void* address, Memory memory, std::size_t pitch = 0,
                   std::size_t rows = 0) {
      return {{}, memory, address, address, nullptr, nullptr, pitch, rows};
    }
  };
  Side from;
  Side to;
  std::size_t row_bytes;
  std::size_t rows;
  std::size_t planes;
};

struct ResourceDescriptor {
  enum Kind : int { array = 0, mipmapped_array = 1, linear = 2, pitched = 3 };
  Kind kind;
  const void* memory;  // The array, or the device address that the rest describes.
  Format format;
  unsigned channels;
  std::size_t width;  // In bytes if it is linear, and else in texels.
  std::size_t rows;
  std::size_t pitch;
  std::array<int, 23> reserved;
};

struct TextureDescriptor {
  enum Address : int { wrap = 0, clamp = 1, mirror = 2, border = 3 };
  enum Flags : unsigned { read_as_integer = 1, normalized_coordinates = 2, exact_levels = 32 };
  std::array<Address, 3> address;
  int linear_filter;
  unsigned flags;
  unsigned anisotropy;
  int linear_level_filter;
  float level_bias;
  float first_level;
  float last_level;
  std::array<float, 4> border_color;
  std::array<int, 12> reserved;
};

enum class TensorType : int {
  u8 = 0,
  u16 = 1,
  u32 = 2,
  s32 = 3,
  u64 = 4,
  s64 = 5,
  f16 = 6,
  f32 = 7,
  f64 = 8,
  bf16 = 9,
  tf32 = 11
};

struct KernelNode {
  CUfunc_st* function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  void** arguments;
  std::array<void*, 3> unused;
};

struct MemsetNode {
  void* address;
  std::size_t pitch;
  unsigned value;
  unsigned element_size;
  std::size_t width;
  std::size_t height;
};

/// That of a dependent launch.
struct EdgeData {
  unsigned char from_port = 1;
  unsigned char to_port = 0;
  unsigned char type = 1;
  std::array<unsigned char, 5> reserved{};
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
inline constexpr unsigned attach_global = 1;
inline constexpr int host_as_device = -1;
inline constexpr int pool_release_threshold = 4;
inline constexpr int limit_stack = 0;
inline constexpr int limit_printf = 1;
inline constexpr int limit_heap = 2;
inline constexpr int limit_persisting_l2 = 6;
inline constexpr std::uint64_t graph_uses_node_priority = 8;

using Context = CUctx_st*;
using Stream = CUstream_st*;
using Event = CUevent_st*;
using Function = CUfunc_st*;
using Node = CUgraphNode_st*;
using MemoryPool = CUmemPoolHandle_st*;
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
  X(cuCtxGetStreamPriorityRange, , int*, int*) \
  X(cuCtxGetLimit, , std::size_t*, int) \
  X(cuCtxSetLimit, , int, std::size_t) \
  X(cuMemGetInfo, _v2, std::size_t*, std::size_t*) \
  X(cuMemAlloc, _v2, void**, std::size_t) \
  X(cuMemFree, _v2, void*) \
  X(cuMemAllocHost, _v2, void**, std::size_t) \
  X(cuMemFreeHost, , void*) \
  X(cuMemAllocManaged, , void**, std::size_t, unsigned) \
  X(cuMemPoolCreate, , MemoryPool*, const PoolProperties*) \
  X(cuMemPoolDestroy, , MemoryPool) \
  X(cuMemPoolSetAttribute, , MemoryPool, int, void*) \
  X(cuMemPoolTrimTo, , MemoryPool, std::size_t) \
  X(cuMemAllocFromPoolAsync, , void**, std::size_t, MemoryPool, Stream) \
  X(cuMemFreeAsync, , void*, Stream) \
  X(cuMemcpyHtoDAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpyDtoHAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpyDtoDAsync, _v2, void*, const void*, std::size_t, Stream) \
  X(cuMemcpy3DAsync, _v2, const Copy3D*, Stream) \
  X(cuMemcpyPeerAsync, , void*, Context, const void*, Context, std::size_t, Stream) \
  X(cuMemsetD8Async, , void*, unsigned char, std::size_t, Stream) \
  X(cuPointerGetAttributes, , unsigned, PointerAttribute*, void**, std::uint64_t) \
  X(cuThreadExchangeStreamCaptureMode, , int*) \
  X(cuStreamCreate, , Stream*, unsigned) \
  X(cuStreamDestroy, _v2, Stream) \
  X(cuStreamGetCtx, , Stream, Context*) \
  X(cuStreamGetId, , Stream, unsigned long long*) \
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
  X(cuArray3DCreate, _v2, CUarray_st**, const ArrayDescriptor*) \
  X(cuArrayDestroy, , CUarray_st*) \
  X(cuMipmappedArrayCreate, , CUmipmappedArray_st**, const ArrayDescriptor*, unsigned) \
  X(cuMipmappedArrayGetLevel, , CUarray_st**, CUmipmappedArray_st*, unsigned) \
  X(cuMipmappedArrayDestroy, , CUmipmappedArray_st*) \
  X(cuSurfObjectCreate, , TextureHandle*, const ResourceDescriptor*) \
  X(cuSurfObjectDestroy, , TextureHandle) \
  X(cuTensorMapEncodeTiled, , void*, TensorType, std::uint32_t, void*, const std::uint64_t*, const std::uint64_t*, const std::uint32_t*, const std::uint32_t*, int, int, int, int) \
  X(cuTexObjectCreate, , TextureHandle*, const ResourceDescriptor*, const TextureDescriptor*, const void*) \
  X(cuTexObjectDestroy, , TextureHandle) \
  X(cuTexObjectGetResourceDesc, , ResourceDescriptor*, TextureHandle) \
  X(cuUserObjectCreate, , CUuserObject_st**, void*, void (*)(void*), unsigned, unsigned) \
  X(cuUserObjectRelease, , CUuserObject_st*, unsigned) \
  X(cuGraphRetainUserObject, , CUgraph_st*, CUuserObject_st*, unsigned, unsigned) \
  X(cuGraphCreate, , CUgraph_st**, unsigned) \
  X(cuGraphDestroy, , CUgraph_st*) \
  X(cuGraphAddKernelNode, _v2, Node*, CUgraph_st*, const Node*, std::size_t, const KernelNode*) \
  X(cuGraphAddMemcpyNode, , Node*, CUgraph_st*, const Node*, std::size_t, const Copy3D*, Context) \
  X(cuGraphAddMemsetNode, , Node*, CUgraph_st*, const Node*, std::size_t, const MemsetNode*, Context) \
  X(cuGraphAddEmptyNode, , Node*, CUgraph_st*, const Node*, std::size_t) \
  X(cuGraphKernelNodeSetAttribute, , Node, LaunchAttribute::Id, const void*) \
  X(cuGraphInstantiateWithFlags, , CUgraphExec_st**, CUgraph_st*, std::uint64_t) \
  X(cuGraphExecKernelNodeSetParams, _v2, CUgraphExec_st*, Node, const KernelNode*) \
  X(cuGraphExecDestroy, , CUgraphExec_st*) \
  X(cuGraphLaunch, , CUgraphExec_st*, Stream) \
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
  X(cuOccupancyMaxPotentialClusterSize, , int*, Function, const LaunchConfig*) \
  X(cuLaunchKernelEx, , const LaunchConfig*, Function, void**, void**)
// clang-format on

struct Api {
#define CUKILN_DECLARE(name, suffix, ...) Status (*name)(__VA_ARGS__) = nullptr;
  CUKILN_DRIVER_FUNCTIONS(CUKILN_DECLARE)
#undef CUKILN_DECLARE
  /// Apart from the rest, as CUDA 13's header declares only later versions.
  Status (*cuStreamGetCaptureInfo_v2)(Stream, int*, std::uint64_t*, CUgraph_st**, void*,
                                      void*) = nullptr;
  Status (*cuMemPrefetchAsync)(const void*, std::size_t, int, Stream) = nullptr;
  /// Null before CUDA 12.3.
  Status (*cuGraphAddDependencies_v2)(CUgraph_st*, const Node*, const Node*, const EdgeData*,
                                      std::size_t) = nullptr;
  /// Null before CUDA 12.4.
  Status (*cuStreamGetGreenCtx)(Stream, CUgreenCtx_st**) = nullptr;
  Status (*cuGreenCtxGetDevResource)(CUgreenCtx_st*, DeviceResource*,
                                     DeviceResource::Type) = nullptr;
  /// Null before CUDA 12.9.
  Status (*cuLogsDumpToMemory)(unsigned*, char*, std::size_t*, unsigned) = nullptr;
};

}  // namespace cukiln::detail::cuda
