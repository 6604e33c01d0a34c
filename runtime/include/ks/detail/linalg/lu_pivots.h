#pragma once

#include <Eigen/LU>
#include <tuple>

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

// The pivots, and the sign of the exchanges of rows.
template <class T>
std::tuple<Tensor<T, 1>, T> lu_pivots(View<const T, 2> a) {
  const Eigen::PartialPivLU<Matrix<T>> factors(as_matrix(a));
  Tensor<T, 1> pivots({a.size(0)});
  as_eigen(pivots) = factors.matrixLU().diagonal();
  return {take(pivots), static_cast<T>(factors.permutationP().determinant())};
}

}  // namespace ks::detail::linalg
