// The reverse pass of Cholesky's factorisation, in a fifth of the operations that its formula takes. It undoes, from
// the last to the first, the steps of factor_definite.h.
#pragma once

#include "ks/detail/linalg/blocks.h"

namespace ks::detail::linalg {
inline namespace KS_TARGET {

// From the adjoint of l to that of the matrix, in the lower triangle of d.
template <class T>
void reverse_halves(StridedMatrix<const T> l, StridedMatrix<T> d, Int n) {
  if (n == 1) return void(*d.data /= 2 * *l.data);
  const Int top = n / 2;
  const Int rest = n - top;
  const StridedMatrix<const T> l21 = l.from(top, 0);
  const StridedMatrix<T> d21 = d.from(top, 0);
  const StridedMatrix<T> d22 = d.from(top, top);
  reverse_halves(l.from(top, top), d22, rest);
  {
    ArenaScope arena;
    const StridedMatrix<T> symmetric{allocate<T, 2>(arena, {rest, rest}, kInLinalg).data, rest, 1};
    const StridedMatrix<T> turned{allocate<T, 2>(arena, {top, rest}, kInLinalg).data, rest, 1};
    for (Int i = 0; i < rest; ++i) {
      for (Int j = 0; j < i; ++j) *symmetric.at(i, j) = *symmetric.at(j, i) = *d22.at(i, j);
      *symmetric.at(i, i) = 2 * *d22.at(i, i);
    }
    transpose_into(turned, d21, top, rest);
    subtract_product(turned, l21.transposed(), to_read(symmetric), top, rest, rest);
    solve_triangle(l.transposed(), Triangle::kUpper, turned, top, rest);
    subtract_product(d, to_read(turned), l21, top, top, rest);
    transpose_into(d21, turned, rest, top);
  }
  reverse_halves(l, d, top);
}

template <class T>
Tensor<T, 2> reverse_factor(View<const T, 2> l, View<const T, 2> adjoint) {
  const Int n = l.size(0);
  Tensor<T, 2> d(adjoint);
  reverse_halves<T>({l.data(), n, 1}, {d.data(), n, 1}, n);
  clear_upper(d);
  return d;
}

}  // namespace KS_TARGET
}  // namespace ks::detail::linalg
