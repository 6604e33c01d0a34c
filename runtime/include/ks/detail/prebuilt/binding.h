// Opens a library for the Python package, on a CPU. See Note [Units] in compiler/codegen/units.h.
#pragma once

#define KS_HAS_PREBUILT
#include "ks/detail/binding.h"
#include "ks/detail/c_boundary.h"
#include "ks/detail/cpu_check.h"
#include "ks/detail/prebuilt/common.h"

namespace ks::detail {

#define KS_BOUNDARY(T, Rank)                                                                       \
  KS_INSTANCE View<const T, Rank> c::view<HostSpace, const T, Rank>(const DLTensor*, const char*); \
  KS_INSTANCE Array<T, Rank> contiguous(const View<const T, Rank>&);                               \
  KS_INSTANCE c::Owned c::to_c(Tensor<T, Rank>&);
KS_FOR_USUAL_TENSORS(KS_BOUNDARY)

}  // namespace ks::detail
