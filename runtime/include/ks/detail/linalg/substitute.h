#pragma once

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

// Solves with the lower triangle.
template <class T>
Tensor<T, 2> substitute(View<const T, 2> l, View<const T, 2> b) {
  Tensor<T, 2> x(b);
  auto solution = as_eigen(x);
  as_matrix(l).template triangularView<Eigen::Lower>().solveInPlace(solution);
  return x;
}

}  // namespace ks::detail::linalg
