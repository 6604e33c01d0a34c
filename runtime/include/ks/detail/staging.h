// Moves the start of each lane's row to and from a buffer that has the lanes innermost.
#pragma once

#include "ks/detail/array.h"
#include "ks/detail/lanes.h"
#include "ks/detail/simd/transpose.h"

namespace ks::detail {
inline namespace KS_TARGET {

enum class Move { kLoad, kStore, kAdd };

// The mask holds for each register of the buffer.
template <Move How, class T, class Mask>
[[gnu::noinline]] void move_rows(T* rows, Int stride, Int length, T* buffer, Int lanes, Mask mask) {
  constexpr int kWidth = kLanes<T>;
  // The last quad may repeat some of the one before, unless it adds.
  const Int by_quads = !all(mask) || length < kQuad<T> ? 0 : How == Move::kAdd ? length / kQuad<T> * kQuad<T> : length;
  for (Int lane = 0; lane < lanes; lane += kWidth) {
    T* const first = rows + lane * stride;
    for (Int next = 0; next < by_quads; next += kQuad<T>) {
      const Int k = min(next, length - kQuad<T>);
      if constexpr (How == Move::kLoad) quads_to_lanes(buffer + k * lanes + lane, lanes, first + k, stride);
      if constexpr (How != Move::kLoad)
        lanes_to_quads<How == Move::kAdd>(buffer + k * lanes + lane, lanes, first + k, stride);
    }
    for (Int k = by_quads; k < length; ++k) {
      T* const own = buffer + k * lanes + lane;
      if constexpr (How == Move::kLoad) store(own, load_strided<kWidth>(first + k, stride, mask), AllLanes());
      if constexpr (How == Move::kStore) store_strided(first + k, stride, load<kWidth>(own, AllLanes()), mask);
      if constexpr (How == Move::kAdd) add_lanes_strided(first + k, stride, load<kWidth>(own, AllLanes()), mask);
    }
  }
}

}  // namespace KS_TARGET
}  // namespace ks::detail
