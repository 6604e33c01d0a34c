// An operand of a matrix product, or its total.
#pragma once

#include "ks/cuda/detail/span.h"

namespace ks::cuda::detail::device {

// What arithmetic on such elements is done in.
template <class Element>
using Computed = decltype(Element() * 1.0F);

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

}  // namespace ks::cuda::detail::device
