// Matrix products that threads work out for themselves: those inside a kernel, and those that cuBLAS cannot take.
#pragma once

#include "ks/cuda/detail/device/access.h"
#include "ks/cuda/detail/matrix.h"

namespace ks::cuda::detail::device {

// Adds one element of sign * left * right to the total, whose elements may be wider. Under a guard, a zero on its side
// times anything is zero.
template <class Wide, class Factor>
KS_DEVICE void add_product_at(Int row, Int column, const Matrix<Wide>& total, const Matrix<Factor>& left,
                              const Matrix<Factor>& right, Int inner, int sign, bool is_guarded, bool guards_right) {
  using T = Computed<Factor>;
  T sum = 0;
  for (Int k = 0; k < inner; ++k) {
    const T a = load(left(row, k));
    const T b = load(right(k, column));
    sum += guards_right && b == 0 ? T(0) : is_guarded ? guarded_mul(a, b) : a * b;
  }
  add_atomically(total(row, column), sign < 0 ? -sum : sum);
}

}  // namespace ks::cuda::detail::device
