// A stand-in for the part of cuBLAS that ksc's code calls.
#pragma once

#include <cuda_runtime.h>

#include "ks/detail/narrow.h"

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_NOT_SUPPORTED = 15
};
enum cublasComputeType_t { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70, CUBLAS_COMPUTE_32F_FAST_TF32 = 77 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT = -1 };
enum cudaDataType { CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_R_16BF = 14 };
enum cublasOperation_t { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };

struct cublasContext {
  cudaStream_t stream = nullptr;
};
using cublasHandle_t = cublasContext*;

inline const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "an unsupported value or parameter was passed to the function";
}
inline cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (ks::cuda::sim::Captures::forbid_unsafe_calls()) return CUBLAS_STATUS_NOT_INITIALIZED;
  return *handle = new cublasContext, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetWorkspace(cublasHandle_t, void*, std::size_t) { return CUBLAS_STATUS_SUCCESS; }

namespace ks::cuda::sim {

// It has 10 bits of fraction.
inline float to_tf32(float number) {
  const std::uint32_t rounded = (__builtin_bit_cast(std::uint32_t, number) + 0x1000) & ~0x1fffU;
  return __builtin_isnan(number) ? number : __builtin_bit_cast(float, rounded);
}

// C = alpha op(A) op(B) + beta C, in column-major order, where op(A) is m by k and op(B) is k by n.
template <class T, class Factor>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                    const T* alpha, const Factor* a, int lda, long long stride_a, const Factor* b, int ldb,
                    long long stride_b, const T* beta, T* c, int ldc, long long stride_c, int count, bool is_tf32) {
  const auto is_too_small = [](int leading, int rows) { return leading < 1 || leading < rows; };
  if (m < 0 || n < 0 || k < 0 || count < 0 || is_too_small(lda, op_a == CUBLAS_OP_N ? m : k) ||
      is_too_small(ldb, op_b == CUBLAS_OP_N ? k : n) || is_too_small(ldc, m))
    return CUBLAS_STATUS_INVALID_VALUE;
  require(stride_a != 0 && stride_b != 0 && stride_c != 0, "a batch of matrix products has a stride of 0");
  trace("product %d times %d by %d by %d in %d bits", count, m, k, n, is_tf32 ? 19 : int{8 * sizeof(Factor)});
  enqueue(handle->stream, [=, alpha = *alpha, beta = *beta] {
    const auto at = [](auto* matrix, cublasOperation_t op, long long leading, long long row,
                       long long column) -> auto& {
      auto* element = matrix + (op == CUBLAS_OP_N ? row + column * leading : column + row * leading);
      require(memory.holds(element, sizeof *element), "a matrix product is out of range of device memory");
      return *element;
    };
    // All is read before anything is written, so totals that overlap lose their sums, as they may on a device.
    const long long size = static_cast<long long>(m) * n;
    const auto total = [&](long long e) -> T& {
      return at(c + e / size * stride_c, CUBLAS_OP_N, ldc, e % m, e % size / m);
    };
    // A product is counted at its best, with each operand read once.
    ++counts.launches;
    counts.global_bytes += static_cast<std::size_t>(count * size) * (beta == 0 ? 1 : 2) * sizeof(T) +
                           static_cast<std::size_t>(count * (0LL + m + n) * k) * sizeof(Factor);
    const auto rounded = [&](T factor) { return is_tf32 ? to_tf32(static_cast<float>(factor)) : factor; };
    T* const sums = new T[static_cast<std::size_t>(size * count)];
    for (long long e = 0; e < size * count; ++e) {
      T sum = 0;
      for (int j = 0; j < k; ++j)
        sum += rounded(at(a + e / size * stride_a, op_a, lda, e % m, j)) *
               rounded(at(b + e / size * stride_b, op_b, ldb, j, e % size / m));
      sums[e] = alpha * sum + (beta == 0 ? 0 : beta * total(e));
    }
    for (long long e = 0; e < size * count; ++e) total(e) = sums[e];
    delete[] sums;
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace ks::cuda::sim

inline cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                                 int m, int n, int k, const void* alpha, const void* a,
                                                 cudaDataType type_a, int lda, long long stride_a, const void* b,
                                                 cudaDataType type_b, int ldb, long long stride_b, const void* beta,
                                                 void* c, cudaDataType type_c, int ldc, long long stride_c, int count,
                                                 cublasComputeType_t arithmetic, cublasGemmAlgo_t) {
  const bool is_tf32 = arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32;
  const auto run = [&]<class T, class Factor>(T, Factor) {
    return ks::cuda::sim::gemm(handle, op_a, op_b, m, n, k, static_cast<const T*>(alpha), static_cast<const Factor*>(a),
                               lda, stride_a, static_cast<const Factor*>(b), ldb, stride_b, static_cast<const T*>(beta),
                               static_cast<T*>(c), ldc, stride_c, count, is_tf32);
  };
  const auto has_types = [&](cudaDataType factors, cudaDataType total) {
    return type_a == factors && type_b == factors && type_c == total;
  };
  if (arithmetic == CUBLAS_COMPUTE_64F)
    return has_types(CUDA_R_64F, CUDA_R_64F) ? run(0.0, 0.0) : CUBLAS_STATUS_NOT_SUPPORTED;
  if (has_types(CUDA_R_32F, CUDA_R_32F)) return run(0.0F, 0.0F);
  if (has_types(CUDA_R_16F, CUDA_R_32F) && !is_tf32) return run(0.0F, ks::detail::Float16());
  if (has_types(CUDA_R_16BF, CUDA_R_32F) && !is_tf32) return run(0.0F, ks::detail::BFloat16());
  return CUBLAS_STATUS_NOT_SUPPORTED;
}
