// Cuts a product down to the part of an operand that is not zero. The weights of masked attention have wide margins of
// zeros, as do their adjoints. An operand that has none shows it in its first elements.
#pragma once

#include "ks/detail/products/kernels.h"

namespace ks::detail {
inline namespace KS_TARGET {

// Some neighbouring rows or columns.
struct Stretch {
  Int first;
  Int end;

  Int count() const { return end - first; }
};

struct Box {
  Stretch rows;
  Stretch columns;
};

// Around the elements that differ from zero, to a whole register. Needs: the rows are contiguous.
template <class T>
[[gnu::noinline]] Box find_nonzero(const T* data, Int stride, Int rows, Int columns) {
  constexpr int kWidth = kLanes<T>;
  const auto is_zero = [&](Int row, Int column) KS_INLINE_LAMBDA {
    return !any(load<kWidth>(data + row * stride + column, first_lanes<kWidth>(columns - column)) !=
                simd<T, kWidth>(T(0)));
  };
  const auto first_in = [&](Int row, Int end) KS_INLINE_LAMBDA {
    Int column = 0;
    while (column < end && is_zero(row, column)) column += kWidth;
    return column;
  };
  const Int padded = (columns + kWidth - 1) / kWidth * kWidth;
  Box box{{0, rows}, {padded, 0}};
  while (box.rows.count() > 0 && first_in(box.rows.first, padded) == padded) ++box.rows.first;
  while (box.rows.count() > 0 && first_in(box.rows.end - 1, padded) == padded) --box.rows.end;
  for (Int row = box.rows.first; row < box.rows.end && box.columns.count() < padded; ++row) {
    box.columns.first = first_in(row, box.columns.first);
    Int end = padded;
    while (end > box.columns.end && is_zero(row, end - kWidth)) end -= kWidth;
    box.columns.end = end;
  }
  box.columns.end = min(box.columns.end, columns);
  box.columns.first = min(box.columns.first, box.columns.end);
  return box;
}

// False if that would be slow to tell.
template <class T>
[[gnu::noinline]] bool is_finite(StridedMatrix<const T> m, Int rows, Int columns) {
  constexpr int kWidth = kLanes<T>;
  if (m.column_stride != 1) return m.row_stride == 1 && is_finite(m.transposed(), columns, rows);
  for (Int row = 0; row < rows; ++row) {
    for (Int column = 0; column < columns; column += kWidth) {
      const simd<T, kWidth> x = load<kWidth>(m.at(row, column), first_lanes<kWidth>(columns - column));
      if (!all(abs(x) < simd<T, kWidth>(T(__builtin_inf())))) return false;
    }
  }
  return true;
}

// What is left to do of the product, without the margins of its left operand.
template <class T>
[[gnu::noinline]] Product<T> trim_left(const Product<T>& p) {
  // With fewer, looking at an element takes about as long as using it.
  constexpr Int kFewestUses = 16;
  const bool by_rows = p.left.column_stride == 1;
  if (min(p.rows, p.columns) < kFewestUses || p.inner <= 0 || (!by_rows && p.left.row_stride != 1)) return p;
  const Box box = by_rows ? find_nonzero(p.left.data, p.left.row_stride, p.rows, p.inner)
                          : find_nonzero(p.left.data, p.left.column_stride, p.inner, p.rows);
  const Stretch rows = by_rows ? box.rows : box.columns;
  const Stretch terms = by_rows ? box.columns : box.rows;
  if (8 * rows.count() * terms.count() > 7 * p.rows * p.inner ||
      !(guards(p.guard, Guard::kLeft) || is_finite(p.right, p.inner, p.columns)))
    return p;
  if (p.is_stored) {
    add_product_plainly(p.some_rows(0, rows.first).some_terms(0, 0));
    add_product_plainly(p.some_rows(rows.end, p.rows - rows.end).some_terms(0, 0));
  }
  Product<T> rest = p.some_rows(rows.first, rows.count()).some_terms(terms.first, terms.count());
  rest.is_stored = p.is_stored;
  return rest;
}

template <class T>
Product<T> trim(const Product<T>& p) {
  return trim_left(trim_left(p).transposed()).transposed();
}

}  // namespace KS_TARGET
}  // namespace ks::detail
