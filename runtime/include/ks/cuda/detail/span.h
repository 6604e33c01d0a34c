// Tensors, as a kernel sees them.
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail::device {

// Contiguous, row-major elements in memory that a kernel can reach.
template <class T, int Rank>
struct Span {
  T* data = nullptr;
  Int size[Rank] = {};

  __host__ KS_DEVICE Int count(int first_axis = 0) const {
    Int product = 1;
    for (int axis = first_axis; axis < Rank; ++axis) product *= size[axis];
    return product;
  }

  // The row may be taken before the index is checked, so the offset wraps.
  KS_DEVICE auto row(Int index) const {
    Span<T, Rank - 1> rest{data + mul(index, count(1))};
    for (int axis = 1; axis < Rank; ++axis) rest.size[axis - 1] = size[axis];
    return rest;
  }

  template <int PartRank>
  KS_DEVICE Span<T, PartRank> part(Int first, const Int (&sizes)[PartRank]) const {
    Span<T, PartRank> run{data + first};
    for (int axis = 0; axis < PartRank; ++axis) run.size[axis] = sizes[axis];
    return run;
  }

  // In row-major order. It is for the functions of device/access.h, which tell the simulator of each access.
  KS_DEVICE T& operator[](Int position) const {
    KS_SIMULATED(check_position(position, count()));
    return data[position];
  }
};

// Nothing in a kernel owns memory.
template <class T, int Rank>
using Array = Span<T, Rank>;

}  // namespace ks::cuda::detail::device
