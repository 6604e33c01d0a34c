// Note [Dialects]
//
// The same headers go to nvcc, to a C++ compiler with the simulator, or to two compilers at once. In that last case
// NVRTC gets the kernels alone, and a C++ compiler gets the rest, with KS_KERNELS_APART. So the folders `device` and
// `kernels`, and what they include, use no library, and the host's headers see only the declarations of kernels.
#pragma once

#if defined(KS_KERNELS_APART)
#include <cuda_runtime_api.h>
#elif !defined(__CUDACC_RTC__)
#include <cuda_runtime.h>
#endif

#define KS_DEVICE __device__ __forceinline__

#if defined(KS_KERNELS_APART)
#define KS_GLOBAL void
#elif defined(__CUDACC_RTC__)
#define KS_GLOBAL extern "C" __global__ void __launch_bounds__(kLargestBlock, 1)
#else
#define KS_GLOBAL [[maybe_unused]] static __global__ void __launch_bounds__(kLargestBlock, 1)
#endif

#ifdef KS_CUDA_SIM
#define KS_SIMULATED(statement) ::ks::cuda::sim::statement
#define KS_UNROLL
#define KS_NO_UNROLL
#else
#define KS_SIMULATED(statement)
#define KS_UNROLL _Pragma("unroll")
#define KS_NO_UNROLL _Pragma("unroll 1")
#endif
