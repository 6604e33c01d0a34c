// What simulated device code can call. Only one thread runs at a time, so an atomic operation is a plain one.
#pragma once

#include "ks/cuda/sim/accesses.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static  // Blocks run one at a time, unless the launch is cooperative.

inline constexpr int warpSize = ks::cuda::sim::kWarp;

inline void __threadfence() { ks::cuda::sim::races().fence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { ks::cuda::sim::scheduler.sleep(); }

inline int __syncthreads_or(int predicate) {
  return ks::cuda::sim::scheduler.meet_block({.value = predicate != 0, .orders_memory = true}).any;
}
inline void __syncthreads() { __syncthreads_or(0); }

inline int __any_sync(unsigned mask, int predicate) {
  return ks::cuda::sim::scheduler.meet_lanes(mask, {predicate != 0, ks::cuda::sim::scheduler.lane()}).any;
}
inline void __syncwarp(unsigned mask = ~0U) {
  ks::cuda::sim::scheduler.meet_lanes(mask, {.source = ks::cuda::sim::scheduler.lane(), .orders_memory = true});
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  const unsigned first = ks::cuda::sim::scheduler.lane() & ~static_cast<unsigned>(width - 1);
  ks::cuda::sim::Exchange exchange{0, first + static_cast<unsigned>(source & (width - 1))};
  std::memcpy(&exchange.value, &value, sizeof value);
  exchange = ks::cuda::sim::scheduler.meet_lanes(mask, exchange);
  std::memcpy(&value, &exchange.received, sizeof value);
  return value;
}

// A lane with none that far above it gets its own value.
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned gap, int width = warpSize) {
  const auto own = static_cast<int>(ks::cuda::sim::scheduler.lane()) & (width - 1);
  const int source = own + static_cast<int>(gap);
  return __shfl_sync(mask, value, source < width ? source : own, width);
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T atomicExch(T* address, T value) {
  ++ks::cuda::sim::counts.atomics;
  ks::cuda::sim::scheduler.note_progress();
  const T old = *address;
  *address = value;
  return old;
}
template <class T>
T atomicAdd(T* address, T term) {
  return atomicExch(address, *address + term);
}
template <class T>
T atomicMax(T* address, T value) {
  return atomicExch(address, *address < value ? value : *address);
}
template <class T>
T atomicCAS(T* address, T expected, T value) {
  return atomicExch(address, *address == expected ? value : *address);
}
inline unsigned atomicInc(unsigned* address, unsigned last) {
  return atomicExch(address, *address >= last ? 0 : *address + 1);
}
