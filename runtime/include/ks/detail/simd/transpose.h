// Moves between rows that lie `stride` apart and registers that have a lane for each row.
#pragma once

#include "ks/detail/simd/memory.h"

namespace ks::detail {
inline namespace KS_TARGET {

// Shuffles are cheapest within each 16 bytes of a register: a quad.
template <class T>
inline constexpr int kQuad = 16 / sizeof(T);

namespace native {

// The quad that starts at lane k comes from row(first + k).
template <int N, class T, class Row>
KS_INLINE Register<T, N> load_quads(const Row& row, int first) {
  if constexpr (N == kQuad<T>) {
    return *reinterpret_cast<const typename Unaligned<T, N>::type*>(row(first));
  } else {
    return shuffle<N, 0>(load_quads<N / 2, T>(row, first), load_quads<N / 2, T>(row, first + N / 2));
  }
}

template <bool Adds, int N, class T>
KS_INLINE void store_quads(T* target, std::int64_t stride, Register<T, N> quads) {
  if constexpr (N == kQuad<T>) {
    if constexpr (Adds) quads += *reinterpret_cast<const typename Unaligned<T, N>::type*>(target);
    *reinterpret_cast<typename Unaligned<T, N>::type*>(target) = quads;
  } else {
    store_quads<Adds, N / 2>(target, stride, shuffle<N / 2, 0>(quads, quads));
    store_quads<Adds, N / 2>(target + N / 2 / kQuad<T> * stride, stride, shuffle<N / 2, N / 2>(quads, quads));
  }
}

// In each quad, interleaves one half of a's lanes with the same half of b's.
template <int Half, int Quad, class R, int... K>
KS_INLINE R zip_quads(R a, R b, Indices<K...>) {
  return __builtin_shufflevector(a, b, (K / Quad * Quad + Half * Quad / 2 + K % Quad / 2 + K % 2 * sizeof...(K))...);
}

// Transposes each square that the registers' quads make.
template <class R, int Quad>
KS_INLINE void transpose_quads(R (&registers)[Quad]) {
  constexpr IndicesBelow<sizeof(R) / 16 * Quad> kAll;
#pragma GCC unroll 2
  for (int round = 1; round < Quad; round *= 2) {
    R zipped[Quad];
#pragma GCC unroll 2
    for (int k = 0; k < Quad / 2; ++k) {
      zipped[2 * k] = zip_quads<0, Quad>(registers[k], registers[k + Quad / 2], kAll);
      zipped[2 * k + 1] = zip_quads<1, Quad>(registers[k], registers[k + Quad / 2], kAll);
    }
#pragma GCC unroll 4
    for (int k = 0; k < Quad; ++k) registers[k] = zipped[k];
  }
}

// Register `Which` of the transpose of a matrix with that many columns, which fills two or three registers.
template <int Which, int Columns, int Registers, class R, int... K>
KS_INLINE R transposed(const R (&matrix)[3], Indices<K...>) {
  constexpr int kWidth = sizeof...(K);
  constexpr int kRows = Registers * kWidth / Columns;
  constexpr auto kSource = [](int lane) {
    return (Which * kWidth + lane) % kRows * Columns + (Which * kWidth + lane) / kRows;
  };
  const R from_two = __builtin_shufflevector(matrix[0], matrix[1], (kSource(K) < 2 * kWidth ? kSource(K) : -1)...);
  return __builtin_shufflevector(from_two, matrix[2], (kSource(K) < 2 * kWidth ? K : kSource(K) - kWidth)...);
}

}  // namespace native

// Takes a quad from row(lane), for each lane. Register k, at lanes + k * lanes_stride, gets their elements k.
template <class T, class Row>
KS_INLINE void quads_to_lanes(T* lanes, std::int64_t lanes_stride, const Row& row) {
  native::Register<T, kLanes<T>> registers[kQuad<T>];
#pragma GCC unroll 4
  for (int k = 0; k < kQuad<T>; ++k) registers[k] = native::load_quads<kLanes<T>, T>(row, k);
  native::transpose_quads(registers);
#pragma GCC unroll 4
  for (int k = 0; k < kQuad<T>; ++k) store(lanes + k * lanes_stride, simd<T, kLanes<T>>(registers[k]), AllLanes());
}

template <class T>
KS_INLINE void quads_to_lanes(T* lanes, std::int64_t lanes_stride, const T* rows, std::int64_t stride) {
  quads_to_lanes(lanes, lanes_stride, [=](int lane) KS_INLINE_LAMBDA { return rows + lane * stride; });
}

// The other way. Rows that it adds to may overlap.
template <bool Adds, class T>
KS_INLINE void lanes_to_quads(const T* lanes, std::int64_t lanes_stride, T* rows, std::int64_t stride) {
  native::Register<T, kLanes<T>> registers[kQuad<T>];
#pragma GCC unroll 4
  for (int k = 0; k < kQuad<T>; ++k) registers[k] = load<kLanes<T>>(lanes + k * lanes_stride, AllLanes()).raw;
  native::transpose_quads(registers);
#pragma GCC unroll 4
  for (int k = 0; k < kQuad<T>; ++k)
    native::store_quads<Adds, kLanes<T>>(rows + k * stride, kQuad<T> * stride, registers[k]);
}

}  // namespace KS_TARGET
}  // namespace ks::detail
