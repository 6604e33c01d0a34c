// Memory of the device, from ksc's pool or from the application's allocator.
#pragma once

#include "ks/allocator.h"
#include "ks/cuda/detail/gpu.h"

namespace ks::cuda::detail {

// Null for ksc's own pool.
inline const ks_allocator* current_allocator = nullptr;

// Owns memory of the current device, and frees it in the order of the stream that allocated it.
class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(std::size_t bytes, cudaStream_t stream, const char* where) {
    if (bytes == 0) return;
    held_ = {nullptr, stream, __atomic_load_n(&current_allocator, __ATOMIC_ACQUIRE)};
    if (held_.allocator == nullptr) {
      check(cudaMallocFromPoolAsync(&held_.data, bytes, Gpu::current().pool(), stream), where);
    } else if (held_.data = held_.allocator->allocate(held_.allocator->context, bytes, stream); data() == nullptr) {
      check(cudaErrorMemoryAllocation, where);
    }
  }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(DeviceMemory&& other) noexcept {
    const Held old = held_;
    held_ = other.held_;
    other.held_ = old;
    return *this;
  }
  // A destructor cannot throw. If the device has failed, the next checked call says so.
  ~DeviceMemory() {
    const auto [data, stream, allocator] = held_;
    if (data != nullptr && allocator == nullptr) cudaFreeAsync(data, stream);
    if (data != nullptr && allocator != nullptr) allocator->release(allocator->context, data, stream);
  }

  void* data() const { return held_.data; }

 private:
  struct Held {
    void* data = nullptr;
    cudaStream_t stream = nullptr;
    const ks_allocator* allocator = nullptr;
  } held_;
};

}  // namespace ks::cuda::detail
