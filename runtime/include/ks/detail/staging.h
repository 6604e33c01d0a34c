// Moves the start of each lane's row to and from a buffer that has the lanes innermost.
#pragma once

#include "ks/detail/array.h"
#include "ks/detail/lanes.h"
#include "ks/detail/simd/transpose.h"

namespace ks::detail {
inline namespace KS_TARGET {

enum class Move { kLoad, kStore, kAdd };

// For rows of two or three elements that follow each other.
template <Move How, int Length, class T>
KS_INLINE void move_short_rows(T* rows, T* buffer, Int lanes) {
  constexpr int kWidth = kLanes<T>;
  constexpr bool kLoads = How == Move::kLoad;
  const auto in_rows = [=](int k) KS_INLINE_LAMBDA { return rows + k * kWidth; };
  const auto in_buffer = [=](int k) KS_INLINE_LAMBDA { return buffer + k * lanes; };
  const auto read = [&](int k)
                        KS_INLINE_LAMBDA { return load<kWidth>(kLoads ? in_rows(k) : in_buffer(k), AllLanes()).raw; };
  const native::Register<T, kWidth> from[] = {read(0), read(1), read(Length - 1)};
  [&]<int... K>(native::Indices<K...>) KS_INLINE_LAMBDA {
    const simd<T, kWidth> to[] = {simd<T, kWidth>(native::transposed < K, kLoads ? Length : kWidth,
                                                  Length > (from, native::IndicesBelow<kWidth>{}))...};
    if constexpr (How == Move::kAdd) (add_lanes(in_rows(K), to[K], AllLanes()), ...);
    if constexpr (How != Move::kAdd) (store(kLoads ? in_buffer(K) : in_rows(K), to[K], AllLanes()), ...);
  }(native::IndicesBelow<Length>{});
}

// For a row in every lane. Needs: they are at least a quad long.
template <Move How, class T>
KS_INLINE Int move_quads(T* rows, Int stride, Int length, T* buffer, Int lanes) {
  // The last quad may repeat some of the one before, unless it adds.
  const Int moved = How == Move::kAdd ? length / kQuad<T> * kQuad<T> : length;
  for (Int next = 0; next < moved; next += kQuad<T>) {
    const Int k = min(next, length - kQuad<T>);
    if constexpr (How == Move::kLoad) quads_to_lanes(buffer + k * lanes, lanes, rows + k, stride);
    if constexpr (How != Move::kLoad) lanes_to_quads<How == Move::kAdd>(buffer + k * lanes, lanes, rows + k, stride);
  }
  return moved;
}

// Rows that lie a multiple of a page apart would push each other out of the cache between their quads. So these pass
// through a square of their own, and each is touched once.
template <Move How, class T>
KS_INLINE void move_square(T* rows, Int stride, T* buffer, Int lanes) {
  constexpr int kWidth = kLanes<T>;
  alignas(kAlignment) T square[kWidth * kWidth];
  if constexpr (How != Move::kLoad) move_quads<Move::kStore>(square, kWidth, kWidth, buffer, lanes);
  for (int lane = 0; lane < kWidth; ++lane) {
    T* const row = rows + lane * stride;
    T* const own = square + lane * kWidth;
    // The hardware does not follow so many rows.
    __builtin_prefetch(row + kWidth + kWidth / 2, How != Move::kLoad, 2);
    if constexpr (How == Move::kLoad) store(own, load<kWidth>(row, AllLanes()), AllLanes());
    if constexpr (How == Move::kStore) store(row, load<kWidth>(own, AllLanes()), AllLanes());
    if constexpr (How == Move::kAdd) add_lanes(row, load<kWidth>(own, AllLanes()), AllLanes());
  }
  if constexpr (How == Move::kLoad) move_quads<How>(square, kWidth, kWidth, buffer, lanes);
}

// The same for only some lanes. In a load, the others repeat one of those.
template <Move How, class T>
KS_INLINE Int move_some_quads(T* rows, Int stride, Int length, T* buffer, Int lanes, mask<kLanes<T>> live) {
  constexpr int kWidth = kLanes<T>;
  const Int moved = How == Move::kAdd ? length / kQuad<T> * kQuad<T> : length;
  const auto starts = native::spill(select(live, iota<kWidth>(0), simd<Int, kWidth>(first_lane(live))));
  for (Int next = 0; next < moved; next += kQuad<T>) {
    const Int k = min(next, length - kQuad<T>);
    if constexpr (How == Move::kLoad) {
      quads_to_lanes(buffer + k * lanes, lanes,
                     [&](int lane) KS_INLINE_LAMBDA { return rows + starts[lane] * stride + k; });
    } else {
      alignas(kAlignment) T quads[kWidth * kQuad<T>];
      lanes_to_quads<false>(buffer + k * lanes, lanes, quads, kQuad<T>);
      native::for_each_lane<kWidth>(live, [&](int lane) KS_INLINE_LAMBDA {
        const auto quad = native::load_quads<kQuad<T>, T>([&](int) { return quads + lane * kQuad<T>; }, 0);
        native::store_quads<How == Move::kAdd, kQuad<T>>(rows + lane * stride + k, 0, quad);
      });
    }
  }
  return moved;
}

// `lanes` is the length of the buffer's rows, of which this takes one register.
template <Move How, class T, class Mask>
[[gnu::noinline]] void move_rows(T* rows, Int stride, Int length, T* buffer, Int lanes, Mask mask) {
  constexpr int kWidth = kLanes<T>;
  Int k = 0;
  if (all(mask)) {
    if (length == 3 && stride == 3) return move_short_rows<How, 3>(rows, buffer, lanes);
    if (length == 2 && stride == 2) return move_short_rows<How, 2>(rows, buffer, lanes);
    // The loop around will want the next rows, and can compute while they arrive.
    constexpr Int kLongestPrefetched = 64;
    for (Int n = 0; stride == length && length <= kLongestPrefetched && n < length; ++n)
      prefetch(rows, lanes * length + n * kWidth);
    constexpr Int kAliasedBytes = 1024;
    if (length % kWidth == 0 && stride * Int{sizeof(T)} % kAliasedBytes == 0) {
      for (; k < length; k += kWidth) move_square<How>(rows + k, stride, buffer + k * lanes, lanes);
      return;
    }
    if (length >= kQuad<T>) k = move_quads<How>(rows, stride, length, buffer, lanes);
  } else if constexpr (!__is_same(Mask, AllLanes)) {
    if (length >= kQuad<T> && any(mask)) k = move_some_quads<How>(rows, stride, length, buffer, lanes, mask);
  }
  for (; k < length; ++k) {
    T* const own = buffer + k * lanes;
    if constexpr (How == Move::kLoad) store(own, load_strided<kWidth>(rows + k, stride, mask), AllLanes());
    if constexpr (How == Move::kStore) store_strided(rows + k, stride, load<kWidth>(own, AllLanes()), mask);
    if constexpr (How == Move::kAdd) add_lanes_strided(rows + k, stride, load<kWidth>(own, AllLanes()), mask);
  }
}

// For rows that each have an offset and a length of their own, and go up or down from there. It takes the register of
// the buffer that starts at `first_lane`.
template <Move How, int Step, class Element, class T, int Width>
[[gnu::noinline]] void move_ragged_rows(Element* scalars, Int count, const simd<Int, Width>& offsets,
                                        const simd<Int, Width>& lengths, const Span<T, 2>& buffer, Int first_lane) {
  using Ints = simd<Int, Width>;
  const Ints moved = min(max(lengths, Ints(0)), Ints(buffer.size[0]));
  const Int longest = reduce_max(moved);
  const Ints starts = select(Ints(0) < moved, offsets, Ints(0));
  const auto offset = native::spill(starts);
  // A load needs no mask, if what it takes from past a row's end is still in the tensor.
  if constexpr (How == Move::kLoad && Step > 0 && __is_same(Element, T)) {
    if (reduce_max(starts) + longest + kQuad<T> <= count) {
      for (Int k = 0; k < longest; k += kQuad<T>) {
        quads_to_lanes(buffer.data + k * buffer.size[1] + first_lane, buffer.size[1],
                       [&](int lane) KS_INLINE_LAMBDA { return scalars + k + offset[lane]; });
      }
      return;
    }
  }
  const auto length = native::spill(moved);
  alignas(kAlignment) T square[Width * Width];
  for (Int k = 0; k < longest; k += Width) {
    T* const columns = buffer.data + k * buffer.size[1] + first_lane;
    if constexpr (How != Move::kLoad) move_quads<Move::kStore>(square, Width, Width, columns, buffer.size[1]);
#pragma GCC unroll 4
    for (int lane = 0; lane < Width; ++lane) {
      Element* const row = scalars + (offset[lane] + Step * k);
      T* const own = square + lane * Width;
      const auto live = first_lanes<Width>(length[lane] - k);
      simd<T, Width> elements(T{});
      if constexpr (How != Move::kStore) elements = Step > 0 ? load<Width>(row, live) : load_reversed<Width>(row, live);
      if constexpr (How == Move::kLoad) {
        store(own, elements, AllLanes());
      } else {
        elements = How == Move::kAdd ? elements + load<Width>(own, AllLanes()) : load<Width>(own, AllLanes());
        Step > 0 ? store(row, elements, live) : store_reversed(row, elements, live);
      }
    }
    if constexpr (How == Move::kLoad) move_quads<How>(square, Width, Width, columns, buffer.size[1]);
  }
}

}  // namespace KS_TARGET
}  // namespace ks::detail
