// Under nvcc the host's declarations of the runtime lend their default arguments to the device's.
// NVRTC has only the latter, and only in relocatable code.
#pragma once

#ifdef __CUDACC_RDC__
extern "C++" {
#define __DEFAULT_LAST(name)                                      \
  template <class... __A>                                         \
  __device__ auto name(__A... __a)->decltype(::name(__a..., 0)) { \
    return ::name(__a..., 0);                                     \
  }
__DEFAULT_LAST(cudaMemcpyAsync)
__DEFAULT_LAST(cudaMemcpy2DAsync)
__DEFAULT_LAST(cudaMemcpy3DAsync)
__DEFAULT_LAST(cudaMemsetAsync)
__DEFAULT_LAST(cudaMemset2DAsync)
__DEFAULT_LAST(cudaMemset3DAsync)
__DEFAULT_LAST(cudaEventRecord)
__DEFAULT_LAST(cudaStreamWaitEvent)
#undef __DEFAULT_LAST
}
#endif
