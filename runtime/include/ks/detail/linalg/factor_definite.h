// Cholesky's factorisation, by halves:
//
//   L11 = cholesky(A11);   L21 = A21 L11^-T;   L22 = cholesky(A22 - L21 L21^T).
#pragma once

#include "ks/detail/linalg/blocks.h"

namespace ks::detail::linalg {
inline namespace KS_TARGET {

// Subtracts x^T x from the lower triangle, and from a little of the upper one.
template <class T>
void subtract_square(StridedMatrix<T> total, StridedMatrix<const T> x, Int n, Int inner) {
  constexpr Int kWhole = 96;  // Below this, a cut costs more in packing than it saves.
  if (n <= kWhole) return subtract_product(total, x.transposed(), x, n, n, inner);
  const Int top = n / 2;
  subtract_square(total, x, top, inner);
  subtract_product(total.from(top, 0), x.from(0, top).transposed(), x, n - top, top, inner);
  subtract_square(total.from(top, top), x.from(0, top), n - top, inner);
}

template <class T>
void factor_halves(StridedMatrix<T> a, Int n) {
  if (n == 1) return void(*a.data = sqrt(*a.data));
  const Int top = n / 2;
  const Int rest = n - top;
  factor_halves(a, top);
  {
    ArenaScope arena;
    const StridedMatrix<T> turned{allocate<T, 2>(arena, {top, rest}, kInLinalg).data, rest, 1};
    transpose_into(turned, a.from(top, 0), top, rest);
    solve_triangle(to_read(a), Triangle::kLower, turned, top, rest);
    transpose_into(a.from(top, 0), turned, rest, top);
    subtract_square(a.from(top, top), to_read(turned), rest, top);
  }
  factor_halves(a.from(top, top), rest);
}

template <class T>
Tensor<T, 2> factor_definite(View<const T, 2> a) {
  Tensor<T, 2> l(a);
  factor_halves<T>({l.data(), l.size(0), 1}, l.size(0));
  clear_upper(l);
  return l;
}

}  // namespace KS_TARGET
}  // namespace ks::detail::linalg
