#pragma once

#include <Eigen/Cholesky>

#include "ks/detail/linalg/matrix.h"

namespace ks::detail::linalg {

template <class T>
Tensor<T, 2> factor_definite(View<const T, 2> a) {
  Tensor<T, 2> l(a);
  auto factor = as_eigen(l);
  if (Eigen::LLT<Eigen::Ref<Matrix<T>>>(factor).info() != Eigen::Success) factor.setConstant(kNan<T>);
  factor.template triangularView<Eigen::StrictlyUpper>().setZero();
  return l;
}

}  // namespace ks::detail::linalg
