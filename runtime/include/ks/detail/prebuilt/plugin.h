// Opens a plugin, on a CPU. See Note [Units] in compiler/codegen/units.h.
#pragma once

#define KS_HAS_PREBUILT
#include "ks/detail/plugin.h"
#include "ks/detail/prebuilt/common.h"

namespace ks::detail {

#define KS_BOUNDARY(T, Rank)                       \
  KS_INSTANCE Array<T, Rank> read_from(Argument&); \
  KS_INSTANCE void Writer::write_contents(const Array<T, Rank>&) const;
KS_FOR_USUAL_TENSORS(KS_BOUNDARY)

}  // namespace ks::detail
