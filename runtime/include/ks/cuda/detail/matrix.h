// Matrix products that threads work out for themselves: those inside a kernel, and those that cuBLAS cannot take.
#pragma once

#include "ks/cuda/detail/team.h"

namespace ks::cuda::detail::device {

// Element (r, c) is flat element offset + r * row_stride + c * column_stride of a tensor. Two elements may be one.
template <class T>
struct Matrix {
  Matrix() = default;
  template <int Rank>
  __host__ KS_DEVICE Matrix(const Span<T, Rank>& tensor, Int first, Int between_rows, Int between_columns)
      : elements{tensor.data, {tensor.count()}},
        offset(first),
        row_stride(between_rows),
        column_stride(between_columns) {}

  KS_DEVICE T& operator()(Int row, Int column) const {
    return elements[offset + row * row_stride + column * column_stride];
  }

  Span<T, 1> elements;
  Int offset = 0;
  Int row_stride = 0;
  Int column_stride = 0;
};

// Adds one element of sign * left * right to the total, whose elements may be wider. Under a guard, a zero on the left
// times anything is zero.
template <class Wide, class T>
KS_DEVICE void add_product_at(Int row, Int column, const Matrix<Wide>& total, const Matrix<T>& left,
                              const Matrix<T>& right, Int inner, int sign, bool is_guarded) {
  T sum = 0;
  for (Int k = 0; k < inner; ++k)
    sum += is_guarded ? guarded_mul(left(row, k), right(k, column)) : left(row, k) * right(k, column);
  add_atomically(total(row, column), static_cast<Wide>(sign < 0 ? -sum : sum));
}

}  // namespace ks::cuda::detail::device
