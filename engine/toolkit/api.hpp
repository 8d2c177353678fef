#pragma once

#include <cstddef>
#include <cstdint>

/// The entry points of NVRTC and nvJitLink, declared here so that building needs no CUDA headers.
/// Each returns 0 on success.
namespace cukiln::detail {

struct NvrtcApi {
  using Program = struct NvrtcProgram*;
  using GetSize = int(Program, std::size_t*);
  using GetData = int(Program, char*);

  static constexpr int invalid_option = 5;
  static constexpr int builtins_failure = 7;

  int (*nvrtcVersion)(int*, int*);
  const char* (*nvrtcGetErrorString)(int);
  int (*nvrtcGetNumSupportedArchs)(int*);
  int (*nvrtcGetSupportedArchs)(int*);
  int (*nvrtcCreateProgram)(Program*, const char*, const char*, int, const char* const*,
                            const char* const*);
  int (*nvrtcDestroyProgram)(Program*);
  int (*nvrtcAddNameExpression)(Program, const char*);
  int (*nvrtcCompileProgram)(Program, int, const char* const*);
  int (*nvrtcGetLoweredName)(Program, const char*, const char**);
  GetSize *nvrtcGetProgramLogSize, *nvrtcGetPTXSize, *nvrtcGetCUBINSize, *nvrtcGetLTOIRSize;
  GetData *nvrtcGetProgramLog, *nvrtcGetPTX, *nvrtcGetCUBIN, *nvrtcGetLTOIR;
  int (*nvrtcSetPCHHeapSize)(std::size_t);  ///< Null before CUDA 12.8.
};

struct NvJitLinkApi {
  using Handle = struct NvJitLinkHandle*;
  using GetSize = int(Handle, std::size_t*);
  using GetData = int(Handle, char*);

  enum Input : int { cubin = 1, ptx = 2, lto_ir = 3, fatbin = 4, library = 6 };

  int (*nvJitLinkVersion)(unsigned*, unsigned*);  ///< Null before CUDA 12.3.
  int (*nvJitLinkCreate)(Handle*, std::uint32_t, const char* const*);
  int (*nvJitLinkDestroy)(Handle*);
  int (*nvJitLinkAddData)(Handle, Input, const void*, std::size_t, const char*);
  int (*nvJitLinkComplete)(Handle);
  GetSize *nvJitLinkGetLinkedCubinSize, *nvJitLinkGetLinkedPtxSize, *nvJitLinkGetErrorLogSize,
      *nvJitLinkGetInfoLogSize;
  GetData *nvJitLinkGetLinkedCubin, *nvJitLinkGetLinkedPtx, *nvJitLinkGetErrorLog,
      *nvJitLinkGetInfoLog;
};

}  // namespace cukiln::detail
