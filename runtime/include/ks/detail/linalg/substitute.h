#pragma once

#include "ks/detail/linalg/blocks.h"

namespace ks::detail::linalg {

// Solves with the lower triangle.
template <class T>
Tensor<T, 2> substitute(View<const T, 2> l, View<const T, 2> b) {
  Tensor<T, 2> x(b);
  solve_triangle<T>({l.data(), l.size(1), 1}, Triangle::kLower, {x.data(), x.size(1), 1}, x.size(0), x.size(1));
  return x;
}

}  // namespace ks::detail::linalg
