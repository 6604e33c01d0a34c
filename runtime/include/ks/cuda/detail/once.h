// What is made on first use, by any thread, and even while a graph is being captured.
#pragma once

#include <pthread.h>

#include "ks/cuda/detail/dialect.h"

namespace ks::cuda::detail {

// For its lifetime this thread sets things up, alone. What it makes lasts, so a capture need not record or forbid it.
class SettingUp {
 public:
  SettingUp() {
    pthread_mutex_lock(&mutex_);
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  SettingUp(const SettingUp&) = delete;
  SettingUp& operator=(const SettingUp&) = delete;
  ~SettingUp() {
    cudaThreadExchangeStreamCaptureMode(&mode_);
    pthread_mutex_unlock(&mutex_);
  }

 private:
  static inline pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// The pointer in that place, which `make` gives the first time.
template <class Pointer, class Make>
Pointer once(Pointer& place, const Make& make) {
  if (const Pointer known = __atomic_load_n(&place, __ATOMIC_ACQUIRE)) return known;
  const SettingUp alone;
  if (place == nullptr) __atomic_store_n(&place, make(), __ATOMIC_RELEASE);
  return place;
}

}  // namespace ks::cuda::detail
