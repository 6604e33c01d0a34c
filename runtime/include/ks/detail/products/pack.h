// Copies a part of an operand so that its rows are contiguous and lie together.
#pragma once

#include "ks/detail/lanes.h"
#include "ks/detail/products/product.h"
#include "ks/detail/simd/transpose.h"

namespace ks::detail {
inline namespace KS_TARGET {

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
        quads_to_lanes(target + row * stride + column, stride, source.at(0, column) + row, source.column_stride);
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
