#pragma once

#include <Eigen/LU>
#include <tuple>

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

// With the log of its magnitude.
template <class T>
std::tuple<T, T> lu_determinant(View<const T, 2> a) {
  const Eigen::PartialPivLU<Matrix<T>> factors(as_matrix(a));
  return {factors.determinant(), factors.matrixLU().diagonal().array().abs().log().sum()};
}

}  // namespace ks::detail::linalg
