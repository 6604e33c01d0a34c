// Work on triangles that is nearly all matrix products, once they are cut in halves. It runs on our own kernel, which
// is about twice as fast as Eigen's.
#pragma once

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

enum class Triangle : bool { kLower, kUpper };

// In place. The rows of x are contiguous.
template <class T>
void solve_triangle(StridedMatrix<const T> t, Triangle triangle, StridedMatrix<T> x, Int n, Int width) {
  if (n == 1) {
    const T pivot = *t.data;
    for (Int j = 0; j < width; ++j) x.data[j] /= pivot;
    return;
  }
  const Int first = triangle == Triangle::kLower ? 0 : n - n / 2;
  const Int second = triangle == Triangle::kLower ? n / 2 : 0;
  solve_triangle(t.from(first, first), triangle, x.from(first, 0), n / 2, width);
  subtract_product(x.from(second, 0), t.from(second, first), to_read(x.from(first, 0)), n - n / 2, width, n / 2);
  solve_triangle(t.from(second, second), triangle, x.from(second, 0), n - n / 2, width);
}

}  // namespace KS_TARGET
}  // namespace ks::detail::linalg
