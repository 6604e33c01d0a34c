#pragma once

#include <Eigen/LU>

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

template <class T>
Tensor<T, 2> lu_solve(View<const T, 2> a, View<const T, 2> b) {
  Tensor<T, 2> x(b.sizes());
  as_eigen(x) = Eigen::PartialPivLU<Matrix<T>>(as_matrix(a)).solve(as_matrix(b));
  return x;
}

}  // namespace ks::detail::linalg
