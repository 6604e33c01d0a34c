// For the headers of this folder that call Eigen. Each is one of the prelude's `edef`s, so a program compiles only the
// parts that it uses. Their arguments are contiguous, and have sizes that fit.
#pragma once

#include <limits>

#include "ks/eigen.h"

namespace ks::detail::linalg {

template <class T>
using Matrix = EigenMatrix<T, 2>;

template <class T>
Eigen::Map<const Matrix<T>> as_matrix(View<const T, 2> view) {
  return {view.data(), view.size(0), view.size(1)};
}

template <class T>
inline constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

}  // namespace ks::detail::linalg
