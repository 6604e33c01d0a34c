// How the threads of a team meet, and join their values.
#pragma once

#include "ks/cuda/detail/device/access.h"
#include "ks/cuda/detail/plan.h"

namespace ks::cuda::detail::device {

inline constexpr unsigned kWholeWarp = ~0U;

// Joins a value from each of `width` neighbouring lanes, in a fixed order. The first lane gets the result.
template <class Total, class T>
KS_DEVICE T join_lanes(T value, unsigned mask, int width) {
  for (int gap = width / 2; gap > 0; gap /= 2) value = Total::join(value, __shfl_down_sync(mask, value, gap, width));
  return value;
}

// Each exchange uses the other set of places than the one before, and so needs no barrier after it: by the time that a
// set is written again, all have passed the barrier of the exchange between.
class Exchange {
 public:
  // Over the block. Every thread gets the result.
  template <class Total, class T>
  KS_DEVICE T join_block(T value) {
    Int* const places = reinterpret_cast<Int*>(shared_memory()) + joins_++ % 2 * (kLargestBlock / kWarp);
    value = join_lanes<Total>(value, kWholeWarp, kWarp);
    if (threadIdx.x % kWarp == 0) store(as<T>(places[threadIdx.x / kWarp]), value);
    __syncthreads();
    value = load(as<T>(places[0]));
    KS_NO_UNROLL
    for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = Total::join(value, load(as<T>(places[warp])));
    return value;
  }

  // Joins a value that each of those blocks has left, in order.
  template <class Total, class T>
  KS_DEVICE T join_parts(Int* parts, unsigned blocks, T identity) {
    T value = identity;
    KS_NO_UNROLL
    for (unsigned block = threadIdx.x; block < blocks; block += blockDim.x)
      value = Total::join(value, part<T>(parts[block]));
    return join_block<Total>(value);
  }

  // Volatile, so that no block reads another's from its cache.
  template <class T>
  KS_DEVICE static volatile T& part(Int& place) {
    return *reinterpret_cast<volatile T*>(&place);
  }

  // For a team of that many blocks, all of which the launch keeps resident.
  KS_DEVICE void meet_blocks(const Plan& plan, unsigned blocks) {
    const unsigned expected = ++meetings_ * blocks;
    __syncthreads();
    if (threadIdx.x == 0) {
      unsigned* const arrivals = plan.arrivals + blockIdx.x / blocks;
      __threadfence();
      atomicAdd(arrivals, 1U);
      while (static_cast<int>(*static_cast<volatile unsigned*>(arrivals) - expected) < 0) __nanosleep(20);
      __threadfence();
    }
    __syncthreads();
  }

  // Needs: every thread of each block has that block's value.
  template <class Total, class T>
  KS_DEVICE T join_blocks(const Plan& plan, unsigned blocks, T value) {
    Int* const parts = plan.parts + meetings_ % 2 * gridDim.x;
    if (threadIdx.x == 0) part<T>(parts[blockIdx.x]) = value;
    meet_blocks(plan, blocks);
    return join_parts<Total>(parts + (blockIdx.x & ~(blocks - 1)), blocks, Total::identity());
  }

 private:
  template <class T>
  KS_DEVICE static T& as(Int& place) {
    return reinterpret_cast<T&>(place);
  }

  unsigned joins_ = 0;
  unsigned meetings_ = 0;
};

}  // namespace ks::cuda::detail::device
