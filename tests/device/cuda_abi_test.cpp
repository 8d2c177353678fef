#include "support/support.hpp"

#ifdef HAVE_CUDA_HEADERS

#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstddef>

#include "device/cuda/api.hpp"
#include "toolkit/api.hpp"

namespace ours = cukiln::detail::cuda;

namespace {

/// What decides how a function is called: the size of each argument, and whether it is a float.
template <class Result, class... Parameters>
std::vector<int> calling_shape(Result (*)(Parameters...)) {
  return {sizeof(Result),
          static_cast<int>(sizeof(Parameters)) *  // NOLINT(bugprone-sizeof-expression)
              (std::is_floating_point_v<Parameters> ? -1 : 1)...};
}

}  // namespace

#define SAME_VALUE(a, b) CHECK(static_cast<int>(a) == static_cast<int>(b))
#define SAME_FIELD(Ours, field, Theirs, their_field) \
  CHECK(offsetof(Ours, field) == offsetof(Theirs, their_field))
#define SAME_CALL(Api, name) \
  CHECK(calling_shape(decltype(Api::name){}) == calling_shape(decltype(&::name){}))

TEST_CASE("our declarations of the entry points match NVIDIA's headers") {
#define DRIVER_CALL(name, suffix, ...) SAME_CALL(ours::Api, name);
  CUKILN_DRIVER_FUNCTIONS(DRIVER_CALL)
  using cukiln::detail::NvJitLinkApi;
  using cukiln::detail::NvrtcApi;
  SAME_CALL(NvrtcApi, nvrtcCreateProgram);
  SAME_CALL(NvrtcApi, nvrtcCompileProgram);
  SAME_CALL(NvrtcApi, nvrtcGetLoweredName);
#if CUDA_VERSION >= 12080
  SAME_CALL(NvrtcApi, nvrtcSetPCHHeapSize);
#endif
#if CUDA_VERSION >= 12040
  SAME_CALL(ours::Api, cuStreamGetGreenCtx);
  SAME_CALL(ours::Api, cuGreenCtxGetDevResource);
  SAME_FIELD(ours::DeviceResource, count, CUdevResource, sm.smCount);
  SAME_VALUE(sizeof(ours::DeviceResource), sizeof(CUdevResource));
  SAME_VALUE(ours::DeviceResource::multiprocessors, CU_DEV_RESOURCE_TYPE_SM);
#endif
  SAME_VALUE(NvJitLinkApi::fatbin, NVJITLINK_INPUT_FATBIN);
  SAME_CALL(NvJitLinkApi, nvJitLinkCreate);
  SAME_CALL(NvJitLinkApi, nvJitLinkAddData);
  SAME_VALUE(NvrtcApi::invalid_option, NVRTC_ERROR_INVALID_OPTION);
  SAME_VALUE(NvrtcApi::builtins_failure, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE);
  SAME_VALUE(NvJitLinkApi::cubin, NVJITLINK_INPUT_CUBIN);
  SAME_VALUE(NvJitLinkApi::ptx, NVJITLINK_INPUT_PTX);
  SAME_VALUE(NvJitLinkApi::lto_ir, NVJITLINK_INPUT_LTOIR);
  SAME_VALUE(NvJitLinkApi::library, NVJITLINK_INPUT_LIBRARY);
}

TEST_CASE("our constants match cuda.h") {
  SAME_VALUE(ours::invalid_value, CUDA_ERROR_INVALID_VALUE);
  SAME_VALUE(ours::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  SAME_VALUE(ours::deinitialized, CUDA_ERROR_DEINITIALIZED);
  SAME_VALUE(ours::invalid_handle, CUDA_ERROR_INVALID_HANDLE);
  SAME_VALUE(ours::not_ready, CUDA_ERROR_NOT_READY);
  SAME_VALUE(ours::cooperative_launch_too_large, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  SAME_VALUE(ours::stream_capture_implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  SAME_VALUE(ours::user_object_no_destructor_sync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  SAME_VALUE(0, CU_STREAM_CAPTURE_STATUS_NONE);
  SAME_VALUE(ours::stream_non_blocking, CU_STREAM_NON_BLOCKING);
  SAME_VALUE(ours::event_without_timing, CU_EVENT_DISABLE_TIMING);
  SAME_VALUE(ours::capture_mode_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  SAME_VALUE(ours::PointerAttribute::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  SAME_VALUE(ours::PointerAttribute::is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED);
  SAME_VALUE(ours::PointerAttribute::device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  SAME_VALUE(ours::PointerAttribute::range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
  SAME_VALUE(ours::PointerAttribute::range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
#define DEVICE(a, b) SAME_VALUE(ours::DeviceAttribute::a, CU_DEVICE_ATTRIBUTE_##b)
  DEVICE(max_threads_per_block, MAX_THREADS_PER_BLOCK);
  DEVICE(max_block_x, MAX_BLOCK_DIM_Z - 2);
  DEVICE(max_grid_x, MAX_GRID_DIM_Z - 2);
  DEVICE(max_registers_per_block, MAX_REGISTERS_PER_BLOCK);
  DEVICE(texture_alignment, TEXTURE_ALIGNMENT);
  DEVICE(multiprocessors, MULTIPROCESSOR_COUNT);
  DEVICE(max_texture_1d, MAXIMUM_TEXTURE1D_WIDTH);
  DEVICE(max_texture_2d, MAXIMUM_TEXTURE2D_HEIGHT - 1);
  DEVICE(max_texture_3d, MAXIMUM_TEXTURE3D_DEPTH - 2);
  DEVICE(max_texture_1d_layered, MAXIMUM_TEXTURE1D_LAYERED_LAYERS - 1);
  DEVICE(max_texture_2d_layered, MAXIMUM_TEXTURE2D_LAYERED_LAYERS - 2);
  DEVICE(max_texture_1d_linear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
  DEVICE(max_texture_2d_linear, MAXIMUM_TEXTURE2D_LINEAR_PITCH - 2);
  DEVICE(max_texture_1d_mipmapped, MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH);
  DEVICE(max_texture_2d_mipmapped, MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT - 1);
  DEVICE(max_surface_1d, MAXIMUM_SURFACE1D_WIDTH);
  DEVICE(texture_pitch_alignment, TEXTURE_PITCH_ALIGNMENT);
  DEVICE(max_persisting_l2_bytes, MAX_PERSISTING_L2_CACHE_SIZE);
  DEVICE(max_l2_window_bytes, MAX_ACCESS_POLICY_WINDOW_SIZE);
  DEVICE(memory_pools, MEMORY_POOLS_SUPPORTED);
  DEVICE(l2_bytes, L2_CACHE_SIZE);
  DEVICE(max_threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR);
  DEVICE(major, COMPUTE_CAPABILITY_MAJOR);
  DEVICE(minor, COMPUTE_CAPABILITY_MINOR);
  DEVICE(shared_bytes_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  DEVICE(pageable_memory_access, PAGEABLE_MEMORY_ACCESS);
  DEVICE(cooperative_launch, COOPERATIVE_LAUNCH);
  DEVICE(max_shared_bytes_opt_in, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  DEVICE(cluster_launch, CLUSTER_LAUNCH);
#define FUNCTION(a, b) SAME_VALUE(ours::FunctionAttribute::a, CU_FUNC_ATTRIBUTE_##b)
  FUNCTION(max_threads, MAX_THREADS_PER_BLOCK);
  FUNCTION(shared_bytes, SHARED_SIZE_BYTES);
  FUNCTION(local_bytes, LOCAL_SIZE_BYTES);
  FUNCTION(registers, NUM_REGS);
  FUNCTION(max_dynamic_shared_bytes, MAX_DYNAMIC_SHARED_SIZE_BYTES);
  FUNCTION(required_cluster_x, REQUIRED_CLUSTER_DEPTH - 2);
  FUNCTION(non_portable_cluster_size, NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  SAME_VALUE(ours::JitOption::max_registers, CU_JIT_MAX_REGISTERS);
  SAME_VALUE(ours::JitOption::optimization_level, CU_JIT_OPTIMIZATION_LEVEL);
  SAME_VALUE(ours::JitOption::error_log, CU_JIT_ERROR_LOG_BUFFER);
  SAME_VALUE(ours::JitOption::error_log_size, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  SAME_VALUE(ours::JitInput::ptx, CU_JIT_INPUT_PTX);
  SAME_VALUE(ours::JitInput::library, CU_JIT_INPUT_LIBRARY);
  SAME_VALUE(ours::LaunchAttribute::cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  SAME_VALUE(ours::LaunchAttribute::cluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  SAME_VALUE(ours::LaunchAttribute::l2_window, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW);
  SAME_VALUE(ours::LaunchAttribute::dependent,
             CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  SAME_VALUE(ours::LaunchAttribute::priority, CU_LAUNCH_ATTRIBUTE_PRIORITY);
  SAME_VALUE(ours::AccessPolicyWindow::streaming, CU_ACCESS_PROPERTY_STREAMING);
  SAME_VALUE(ours::AccessPolicyWindow::persisting, CU_ACCESS_PROPERTY_PERSISTING);
  SAME_VALUE(ours::PoolProperties().allocation_type, CU_MEM_ALLOCATION_TYPE_PINNED);
  SAME_VALUE(ours::PoolProperties().location_type, CU_MEM_LOCATION_TYPE_DEVICE);
  SAME_VALUE(ours::pool_release_threshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  SAME_VALUE(ours::attach_global, CU_MEM_ATTACH_GLOBAL);
  SAME_VALUE(ours::host_as_device, CU_DEVICE_CPU);
  SAME_VALUE(ours::invalid_device, CUDA_ERROR_INVALID_DEVICE);
  SAME_VALUE(ours::limit_stack, CU_LIMIT_STACK_SIZE);
  SAME_VALUE(ours::limit_printf, CU_LIMIT_PRINTF_FIFO_SIZE);
  SAME_VALUE(ours::limit_heap, CU_LIMIT_MALLOC_HEAP_SIZE);
  SAME_VALUE(ours::limit_persisting_l2, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
  SAME_VALUE(ours::graph_uses_node_priority, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  SAME_VALUE(ours::ArrayDescriptor::layered, CUDA_ARRAY3D_LAYERED);
  SAME_VALUE(ours::ArrayDescriptor::surface, CUDA_ARRAY3D_SURFACE_LDST);
  SAME_VALUE(ours::Copy3D::unified, CU_MEMORYTYPE_UNIFIED);
  SAME_VALUE(ours::ResourceDescriptor::mipmapped_array, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
  SAME_VALUE(ours::ResourceDescriptor::pitched, CU_RESOURCE_TYPE_PITCH2D);
  SAME_VALUE(ours::TextureDescriptor::exact_levels, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  SAME_VALUE(ours::Format::f16, CU_AD_FORMAT_HALF);
#define TENSOR(a, b) SAME_VALUE(ours::TensorType::a, CU_TENSOR_MAP_DATA_TYPE_##b)
  TENSOR(u8, UINT8);
  TENSOR(u16, UINT16);
  TENSOR(u32, UINT32);
  TENSOR(s32, INT32);
  TENSOR(u64, UINT64);
  TENSOR(s64, INT64);
  TENSOR(f16, FLOAT16);
  TENSOR(f32, FLOAT32);
  TENSOR(f64, FLOAT64);
  TENSOR(bf16, BFLOAT16);
  TENSOR(tf32, TFLOAT32);
#if CUDA_VERSION >= 12050
  SAME_VALUE(ours::LaunchAttribute::carveout, CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  SAME_VALUE(sizeof(ours::EdgeData), sizeof(CUgraphEdgeData));
  SAME_VALUE(ours::EdgeData().from_port, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC);
  SAME_VALUE(ours::EdgeData().type, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
#endif
  SAME_VALUE(ours::Format::u8, CU_AD_FORMAT_UNSIGNED_INT8);
  SAME_VALUE(ours::Format::u16, CU_AD_FORMAT_UNSIGNED_INT16);
  SAME_VALUE(ours::Format::u32, CU_AD_FORMAT_UNSIGNED_INT32);
  SAME_VALUE(ours::Format::s8, CU_AD_FORMAT_SIGNED_INT8);
  SAME_VALUE(ours::Format::s16, CU_AD_FORMAT_SIGNED_INT16);
  SAME_VALUE(ours::Format::s32, CU_AD_FORMAT_SIGNED_INT32);
  SAME_VALUE(ours::Format::f32, CU_AD_FORMAT_FLOAT);
  SAME_VALUE(ours::Copy3D::host, CU_MEMORYTYPE_HOST);
  SAME_VALUE(ours::Copy3D::device, CU_MEMORYTYPE_DEVICE);
  SAME_VALUE(ours::Copy3D::array, CU_MEMORYTYPE_ARRAY);
  SAME_VALUE(ours::ResourceDescriptor::array, CU_RESOURCE_TYPE_ARRAY);
  SAME_VALUE(ours::ResourceDescriptor::linear, CU_RESOURCE_TYPE_LINEAR);
  SAME_VALUE(ours::TextureDescriptor::wrap, CU_TR_ADDRESS_MODE_WRAP);
  SAME_VALUE(ours::TextureDescriptor::clamp, CU_TR_ADDRESS_MODE_CLAMP);
  SAME_VALUE(ours::TextureDescriptor::mirror, CU_TR_ADDRESS_MODE_MIRROR);
  SAME_VALUE(ours::TextureDescriptor::border, CU_TR_ADDRESS_MODE_BORDER);
  SAME_VALUE(ours::TextureDescriptor::read_as_integer, CU_TRSF_READ_AS_INTEGER);
  SAME_VALUE(ours::TextureDescriptor::normalized_coordinates, CU_TRSF_NORMALIZED_COORDINATES);
}

TEST_CASE("our structs match cuda.h") {
  CHECK(sizeof(ours::LaunchAttribute) == sizeof(CUlaunchAttribute));
  SAME_FIELD(ours::LaunchAttribute, value, CUlaunchAttribute, value);
  CHECK(sizeof(ours::LaunchConfig) == sizeof(CUlaunchConfig));
  SAME_FIELD(ours::LaunchConfig, stream, CUlaunchConfig, hStream);
  CHECK(sizeof(ours::ArrayDescriptor) == sizeof(CUDA_ARRAY3D_DESCRIPTOR));
  SAME_FIELD(ours::ArrayDescriptor, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
  CHECK(sizeof(ours::AccessPolicyWindow) == sizeof(CUaccessPolicyWindow));
  SAME_FIELD(ours::AccessPolicyWindow, miss, CUaccessPolicyWindow, missProp);
  CHECK(sizeof(ours::PoolProperties) == sizeof(CUmemPoolProps));
  SAME_FIELD(ours::PoolProperties, device, CUmemPoolProps, location.id);
  CHECK(sizeof(ours::KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
  SAME_FIELD(ours::KernelNode, arguments, CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);
  CHECK(sizeof(ours::MemsetNode) == sizeof(CUDA_MEMSET_NODE_PARAMS));
  SAME_FIELD(ours::MemsetNode, width, CUDA_MEMSET_NODE_PARAMS, width);
  CHECK(sizeof(cukiln::TensorMapBytes) == sizeof(CUtensorMap));
  SAME_FIELD(ours::ResourceDescriptor, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes);
  SAME_FIELD(ours::TextureDescriptor, last_level, CUDA_TEXTURE_DESC, maxMipmapLevelClamp);
  SAME_FIELD(ours::Copy3D, to.rows, CUDA_MEMCPY3D, dstHeight);
  CHECK(sizeof(ours::Copy3D) == sizeof(CUDA_MEMCPY3D));
  SAME_FIELD(ours::Copy3D, from.pitch, CUDA_MEMCPY3D, srcPitch);
  SAME_FIELD(ours::Copy3D, to.array, CUDA_MEMCPY3D, dstArray);
  CHECK(sizeof(ours::ResourceDescriptor) == sizeof(CUDA_RESOURCE_DESC));
  SAME_FIELD(ours::ResourceDescriptor, width, CUDA_RESOURCE_DESC, res.linear.sizeInBytes);
  CHECK(sizeof(ours::TextureDescriptor) == sizeof(CUDA_TEXTURE_DESC));
  SAME_FIELD(ours::TextureDescriptor, border_color, CUDA_TEXTURE_DESC, borderColor);
}

#else

TEST_CASE("our declarations match NVIDIA's headers") {
  test::skip("cuda.h was not found");
}

#endif
