#pragma once

#include <Eigen/Eigenvalues>
#include <tuple>

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

template <class T>
std::tuple<Tensor<T, 1>, Tensor<T, 2>> diagonalize(View<const T, 2> a) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>> solver(as_matrix(a));
  Tensor<T, 1> values({a.size(0)});
  Tensor<T, 2> vectors(a.sizes());
  as_eigen(values) = solver.eigenvalues();
  as_eigen(vectors) = solver.eigenvectors();
  if (solver.info() != Eigen::Success) as_eigen(values).setConstant(kNan<T>), as_eigen(vectors).setConstant(kNan<T>);
  return {take(values), take(vectors)};
}

}  // namespace ks::detail::linalg
