// Keeps a product from being fused with an addition.
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail {

// x, as rounded. On the device that takes an addition with an explicit rounding mode, as ptxas fuses any other; adding
// -0 changes no number.
template <Real T>
__host__ __device__ T rounded(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm("add.rn.f32 %0, %0, 0f80000000;" : "+f"(x));
  } else {
    asm("add.rn.f64 %0, %0, 0d8000000000000000;" : "+d"(x));
  }
#else
  asm("" : "+m"(x));
#endif
  return x;
}

}  // namespace ks::cuda::detail
