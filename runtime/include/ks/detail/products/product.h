#pragma once

#include "ks/detail/failure.h"

namespace ks::detail {

template <class T>
struct StridedMatrix {
  T* data;
  Int row_stride;
  Int column_stride;

  T* at(Int row, Int column) const { return data + row * row_stride + column * column_stride; }
  StridedMatrix from(Int row, Int column) const { return {at(row, column), row_stride, column_stride}; }
  StridedMatrix transposed() const { return {data, column_stride, row_stride}; }
};

// The operand whose zeros, times anything, are zero.
enum class Guard : unsigned char { kNone, kLeft, kRight, kBoth };
inline bool guards(Guard guard, Guard side) { return guard == side || guard == Guard::kBoth; }

// total += scale * left * right
template <class T>
struct Product {
  StridedMatrix<T> total;
  StridedMatrix<const T> left;
  StridedMatrix<const T> right;
  Int rows;
  Int columns;
  Int inner;
  T scale;
  Guard guard;
  bool is_stored;  // The total is taken to be zero, and is not read.
  const char* where;

  Product transposed() const {
    const auto other = guard == Guard::kLeft ? Guard::kRight : guard == Guard::kRight ? Guard::kLeft : guard;
    return {total.transposed(),
            right.transposed(),
            left.transposed(),
            columns,
            rows,
            inner,
            scale,
            other,
            is_stored,
            where};
  }
  Product some_rows(Int first, Int count) const {
    return {total.from(first, 0), left.from(first, 0), right, count, columns, inner, scale, guard, is_stored, where};
  }
  Product some_columns(Int first, Int count) const {
    return {total.from(0, first), left, right.from(0, first), rows, count, inner, scale, guard, is_stored, where};
  }
  Product some_terms(Int first, Int count) const {
    return {
        total, left.from(0, first), right.from(first, 0), rows, columns, count, scale, guard, is_stored && first == 0,
        where};
  }
};

}  // namespace ks::detail
