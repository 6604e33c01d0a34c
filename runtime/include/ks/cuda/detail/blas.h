// This thread's way into cuBLAS.
#pragma once

#include <cublas_v2.h>

#include "ks/cuda/detail/queue.h"

namespace ks::cuda::detail {

inline void check(cublasStatus_t status, const char* where) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(where, "cuBLAS failed: %s", cublasGetStatusString(status));
}

// A handle belongs to one device, and its stream can be set by only one thread.
inline cublasHandle_t blas_handle(const char* where) {
  Queue& call = queue();
  LibraryHandle& kept = blas_handles[call.gpu.ordinal];
  const cublasHandle_t handle = static_cast<cublasHandle_t>(once(kept.handle, [&]() -> void* {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), where);
    kept.destroy = [](void* old) { cublasDestroy(static_cast<cublasHandle_t>(old)); };
    return made;
  }));
  // With a workspace of NVIDIA's recommended size it allocates nothing, which a capture would record.
  const std::size_t bytes = std::size_t{call.gpu.generation >= 9 ? 32U : 4U} << 20;
  if (call.workspace.data() == nullptr) call.workspace = call.allocate(bytes, where);
  check(cublasSetStream(handle, call.stream), where);
  check(cublasSetWorkspace(handle, call.workspace.data(), bytes), where);
  return handle;
}

}  // namespace ks::cuda::detail
