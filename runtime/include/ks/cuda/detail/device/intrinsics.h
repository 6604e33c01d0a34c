// What device code says differently to a CUDA compiler and to the simulator.
#pragma once

#include "ks/cuda/detail/dialect.h"

namespace ks::cuda::detail::device {

#ifdef KS_CUDA_SIM
using sim::shared_memory;
inline void refuse_fast_math() {}
#else
// No macro tells of that option, so it shows as a call that ptxas cannot resolve.
extern "C" __device__ int __nvvm_reflect(const char*);
extern "C" __device__ void ksc_needs_exact_arithmetic_so_compile_without_use_fast_math_and_ftz();
KS_DEVICE void refuse_fast_math() {
  if (__nvvm_reflect("__CUDA_FTZ") != 0) ksc_needs_exact_arithmetic_so_compile_without_use_fast_math_and_ftz();
}

KS_DEVICE char* shared_memory() {
  extern __shared__ __align__(16) char ks_shared_memory[];
  return ks_shared_memory;
}
#endif

}  // namespace ks::cuda::detail::device
