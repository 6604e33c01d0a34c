// The facts of the simulated device.
#pragma once

#include "ks/cuda/sim/counts.h"

namespace ks::cuda::sim {

// It is tiny, so that small data already takes several blocks and several turns of each thread, and outgrows shared
// memory. But counts are of the launches that an H100 would get.
inline constexpr int kProcessors = kCounts ? 132 : 3;
inline constexpr int kThreadsPerProcessor = kCounts ? 2048 : 256;
inline constexpr int kSharedBytesPerProcessor = (kCounts ? 228 : 65) << 10;
inline constexpr int kReservedSharedBytes = 1 << 10;  // For each block.
inline constexpr int kMostSharedBytes = kSharedBytesPerProcessor - kReservedSharedBytes;
inline constexpr int kUsualSharedBytes = (kCounts ? 48 : 16) << 10;  // Unless the kernel has been allowed more.

inline int blocks_per_processor(std::size_t threads, std::size_t shared_bytes) {
  const std::size_t by_threads = kThreadsPerProcessor / threads;
  const std::size_t by_memory = kSharedBytesPerProcessor / (shared_bytes + kReservedSharedBytes);
  return static_cast<int>(by_threads < by_memory ? by_threads : by_memory);
}

inline int& shared_bytes_allowed(const void* kernel) {
  struct Allowance {
    const void* kernel;
    int bytes;
    Allowance* next;
  };
  static Allowance* first = nullptr;
  for (Allowance* known = first; known != nullptr; known = known->next) {
    if (known->kernel == kernel) return known->bytes;
  }
  first = new Allowance{kernel, kUsualSharedBytes, first};
  return first->bytes;
}

}  // namespace ks::cuda::sim
