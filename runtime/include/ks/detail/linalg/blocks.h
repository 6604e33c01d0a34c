// Work on triangles that is nearly all matrix products, once they are cut in halves. It runs on our own kernel, which
// is about twice as fast as Eigen's.
#pragma once

#include <algorithm>

#include "ks/detail/products.h"
#include "ks/ks.h"

namespace ks::detail::linalg {
inline namespace KS_TARGET {

inline constexpr const char* kInLinalg = "linalg.ks";

template <class T>
StridedMatrix<const T> to_read(StridedMatrix<T> m) {
  return {m.data, m.row_stride, m.column_stride};
}

template <class T>
void subtract_product(StridedMatrix<T> total, StridedMatrix<const T> left, StridedMatrix<const T> right, Int rows,
                      Int columns, Int inner) {
  add_product<T>({total, left, right, rows, columns, inner, -1, Guard::kNone, false, kInLinalg});
}

// The rows and columns are the target's. Both have contiguous rows.
template <class T>
void transpose_into(StridedMatrix<T> target, StridedMatrix<T> source, Int rows, Int columns) {
  const Int whole = columns / kLanes<T> * kLanes<T>;
  pack(target.data, target.row_stride, to_read(source.transposed()), rows, whole);
  for (Int j = whole; j < columns; ++j) {
    for (Int i = 0; i < rows; ++i) *target.at(i, j) = *source.at(j, i);
  }
}

template <class T>
void clear_upper(Tensor<T, 2>& square) {
  const Int n = square.size(0);
  for (Int i = 0; i < n; ++i) std::fill_n(square.data() + i * n + i + 1, n - i - 1, T(0));
}

enum class Triangle : bool { kLower, kUpper };

// By substitution, for a register's worth of columns at a time.
template <class T>
void solve_small_triangle(StridedMatrix<const T> t, Triangle triangle, StridedMatrix<T> x, Int n, Int width) {
  using Vector = simd<T, kLanes<T>>;
  const auto row = [&](Int step) { return triangle == Triangle::kLower ? step : n - 1 - step; };
  const auto solve = [&](Int column, auto lanes) {
    for (Int i = 0; i < n; ++i) {
      Vector rest = load<kLanes<T>>(x.at(row(i), column), lanes);
      for (Int k = 0; k < i; ++k)
        rest = fma(Vector(-*t.at(row(i), row(k))), load<kLanes<T>>(x.at(row(k), column), lanes), rest);
      store(x.at(row(i), column), rest / Vector(*t.at(row(i), row(i))), lanes);
    }
  };
  Int column = 0;
  for (; column + kLanes<T> <= width; column += kLanes<T>) solve(column, AllLanes());
  if (column < width) solve(column, first_lanes<kLanes<T>>(width - column));
}

// In place. The rows of x are contiguous.
template <class T>
void solve_triangle(StridedMatrix<const T> t, Triangle triangle, StridedMatrix<T> x, Int n, Int width) {
  constexpr Int kSmall = 8;
  if (n <= kSmall) return solve_small_triangle(t, triangle, x, n, width);
  const Int first = triangle == Triangle::kLower ? 0 : n - n / 2;
  const Int second = triangle == Triangle::kLower ? n / 2 : 0;
  solve_triangle(t.from(first, first), triangle, x.from(first, 0), n / 2, width);
  subtract_product(x.from(second, 0), t.from(second, first), to_read(x.from(first, 0)), n - n / 2, width, n / 2);
  solve_triangle(t.from(second, second), triangle, x.from(second, 0), n - n / 2, width);
}

}  // namespace KS_TARGET
}  // namespace ks::detail::linalg
