// What ksc's kernels tell the simulator. An access through a bare pointer meets only the guard pages.
#pragma once

#include "ks/cuda/sim/counts.h"

namespace ks::cuda::sim {

inline void check_position(std::int64_t position, std::int64_t count) {
  require(position >= 0 && position < count, "a kernel's access is out of range");
}

inline void check_run(std::int64_t first, std::int64_t count, std::int64_t size) {
  if (count > 0) check_position(first, size - count + 1);
}

[[gnu::noinline]] inline void note_access(const void* address, std::size_t element_bytes, std::size_t elements,
                                          Access access) {
  const auto* first = static_cast<const char*>(address);
  const std::size_t bytes = element_bytes * elements;
  require(reinterpret_cast<std::uintptr_t>(first) % bytes == 0, "a kernel's access is misaligned");
  if (scheduler.thread().fiber->context.is_on_stack(first)) return;
  const bool is_shared = scheduler.block().shared.holds(first, bytes);
  Extent* const extent = is_shared ? &scheduler.block().shared : memory.find(first, bytes);
  require(extent != nullptr, "a kernel's access is outside device memory");
  for (std::size_t k = 0; k < elements; ++k)
    races().check(*extent, first + k * element_bytes, element_bytes, access, is_shared);
  if (!is_shared) Traffic::add(*extent, first, bytes, access);
}

// Each is one access to that many elements.
template <class T>
void note_load(const T* first, std::size_t elements = 1) {
  note_access(first, sizeof(T), elements, Access::kLoad);
}
template <class T>
void note_store(const T* first, std::size_t elements = 1) {
  note_access(first, sizeof(T), elements, Access::kStore);
}
template <class T>
void note_atomic(const T* element) {
  note_access(element, sizeof(T), 1, Access::kAtomic);
}

// The lanes of a warp come together at these places, however many turns of the loops inside each has taken.
inline void end_turn() { scheduler.thread().converge(Thread::kTurn); }
inline void end_loop() { scheduler.thread().converge(Thread::kStatement); }
inline void end_iteration() { scheduler.thread().converge(Thread::kIteration); }

// It stands in for `extern __shared__`.
inline char* shared_memory() { return scheduler.block().shared.data; }

}  // namespace ks::cuda::sim
