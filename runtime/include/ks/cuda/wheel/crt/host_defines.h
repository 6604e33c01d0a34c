// PyTorch's wheels bring CUDA's headers without those of nvcc, which they include. This stands in for one, in host
// code.
#pragma once

#define __host__
#define __device__
#define __global__
#define __cudart_builtin__
#define __device_builtin__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDARTAPI
#define CUDARTAPI_CDECL
