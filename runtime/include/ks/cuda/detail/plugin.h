// What a program that ksc loads adds to the CPU's calling convention.
#pragma once

#include "ks/cuda/detail/result.h"
#include "ks/detail/plugin.h"

namespace ks::cuda::detail {

template <class Ours>
auto read_argument(const Argument& leaf) {
  using OnCpu = typename Flat<Ours>::OnCpu;
  if constexpr (requires { typename Ours::Element::Element; }) {
    return uploaded_rows<Ours>(read_nested<OnCpu>(leaf));
  } else {
    return uploaded<Ours>(read_dense<OnCpu>(leaf));
  }
}

}  // namespace ks::cuda::detail
