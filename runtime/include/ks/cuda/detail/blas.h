// The way into cuBLAS.
#pragma once

#include <cublas_v2.h>

#include "ks/cuda/detail/queue.h"

namespace ks::cuda::detail {

inline void check(cublasStatus_t status, const char* where) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(where, "cuBLAS failed: %s", cublasGetStatusString(status));
}

// A handle of the current device, which this thread has alone for the moment, and which works on the call's stream.
// Handles are never destroyed, as that waits for the whole device.
class BlasHandle {
 public:
  explicit BlasHandle(const char* where) : loan_(borrow(where)) {
    Queue& call = queue();
    // With a workspace of NVIDIA's recommended size it allocates nothing, which a capture would record.
    const std::size_t bytes = std::size_t{call.gpu.generation >= 9 ? 32U : 4U} << 20;
    if (call.workspace.data() == nullptr) call.workspace = call.allocate(bytes, where);
    check(cublasSetStream(*this, call.stream), where);
    check(cublasSetWorkspace(*this, call.workspace.data(), bytes), where);
  }

  operator cublasHandle_t() const { return loan_.kept->handle; }  // NOLINT(google-explicit-constructor)

 private:
  struct Kept {
    cublasHandle_t handle = nullptr;
    bool is_lent = true;
    Kept* next = nullptr;
  };
  struct Loan {
    explicit Loan(Kept* lent) : kept(lent) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { __atomic_clear(&kept->is_lent, __ATOMIC_RELEASE); }
    Kept* kept;
  };

  static Kept* borrow(const char* where) {
    static Kept* all[Gpu::kMostDevices] = {};
    Kept*& first = all[queue().gpu.ordinal];
    for (Kept* kept = __atomic_load_n(&first, __ATOMIC_ACQUIRE); kept != nullptr; kept = kept->next) {
      if (!__atomic_test_and_set(&kept->is_lent, __ATOMIC_ACQUIRE)) return kept;
    }
    const SettingUp alone;
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), where);
    __atomic_store_n(&first, new Kept{handle, true, first}, __ATOMIC_RELEASE);
    return first;
  }

  Loan loan_;
};

}  // namespace ks::cuda::detail
