// CUDA's errors, as ksc's.
#pragma once

#include "ks/cuda/detail/status.h"
#include "ks/detail/failure.h"

namespace ks::cuda::detail {

inline constexpr const char* kInCuda = "ks::cuda";

inline void check(cudaError_t result, const char* where = kInCuda) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // We report it, so the application must not find it again.
  if (result == cudaErrorMemoryAllocation) fail(where, "there is not enough device memory for a tensor");
  fail(where, "CUDA failed: %s", cudaGetErrorString(result));
}

}  // namespace ks::cuda::detail
