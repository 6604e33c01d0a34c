// Copies a part of an operand so that its rows are contiguous and lie together.
#pragma once

#include "ks/detail/lanes.h"
#include "ks/detail/products/product.h"

namespace ks::detail {
inline namespace KS_TARGET {

// Shuffles are cheapest within each 16 bytes of a register: a quad.
template <class T>
inline constexpr int kQuad = 16 / sizeof(T);

// Quad q comes from source + q * stride.
template <int N, class T>
KS_INLINE native::Register<T, N> load_quads(const T* source, Int stride) {
  if constexpr (N == kQuad<T>) {
    return *reinterpret_cast<const typename native::Unaligned<T, N>::type*>(source);
  } else {
    return native::shuffle<N, 0>(load_quads<N / 2>(source, stride),
                                 load_quads<N / 2>(source + N / 2 / kQuad<T> * stride, stride));
  }
}

// In each quad, interleaves one half of a's lanes with the same half of b's.
template <int Half, int Quad, class R, int... K>
KS_INLINE R zip_quads(R a, R b, native::Indices<K...>) {
  return __builtin_shufflevector(a, b, (K / Quad * Quad + Half * Quad / 2 + K % Quad / 2 + K % 2 * sizeof...(K))...);
}

// A quad's worth of rows, a register wide, from a source whose columns are contiguous.
template <class T>
KS_INLINE void transpose_rows(T* target, Int target_stride, const T* source, Int source_stride) {
  constexpr int kWidth = kLanes<T>;
  constexpr int kRows = kQuad<T>;
  constexpr native::IndicesBelow<kWidth> kAll;
  native::Register<T, kWidth> rows[kRows];
#pragma GCC unroll 4
  for (int k = 0; k < kRows; ++k) rows[k] = load_quads<kWidth>(source + k * source_stride, kRows * source_stride);
#pragma GCC unroll 2
  for (int round = 1; round < kRows; round *= 2) {
    native::Register<T, kWidth> zipped[kRows];
#pragma GCC unroll 2
    for (int k = 0; k < kRows / 2; ++k) {
      zipped[2 * k] = zip_quads<0, kRows>(rows[k], rows[k + kRows / 2], kAll);
      zipped[2 * k + 1] = zip_quads<1, kRows>(rows[k], rows[k + kRows / 2], kAll);
    }
#pragma GCC unroll 4
    for (int k = 0; k < kRows; ++k) rows[k] = zipped[k];
  }
#pragma GCC unroll 4
  for (int k = 0; k < kRows; ++k) store(target + k * target_stride, simd<T, kWidth>(rows[k]), AllLanes());
}

// Pads each row with zeros to a whole number of registers.
template <class T>
[[gnu::noinline]] StridedMatrix<const T> pack(T* target, Int stride, const StridedMatrix<const T> source, Int rows,
                                              Int columns) {
  constexpr int kWidth = kLanes<T>;
  const Int whole = columns / kWidth * kWidth;
  Int done = 0;  // The rows whose whole registers are copied.
  if (source.column_stride == 1) {
    for (; done < rows; ++done) {
      const T* const row = source.at(done, 0);
      for (Int column = 0; column < whole; column += kWidth)
        store(target + done * stride + column, rounded(load<kWidth>(row + column, AllLanes())), AllLanes());
    }
  } else if (source.row_stride == 1) {
    done = rows / kQuad<T> * kQuad<T>;
    for (Int column = 0; column < whole; column += kWidth) {
      for (Int row = 0; row < done; row += kQuad<T>)
        transpose_rows(target + row * stride + column, stride, source.at(0, column) + row, source.column_stride);
    }
  }
  for (Int row = whole == columns ? done : 0; row < rows; ++row) {
    if (whole < columns) store(target + row * stride + whole, simd<T, kWidth>(T(0)), AllLanes());
    for (Int column = row < done ? whole : 0; column < columns; ++column)
      target[row * stride + column] = *source.at(row, column);
  }
  return {target, stride, 1};
}

}  // namespace KS_TARGET
}  // namespace ks::detail
