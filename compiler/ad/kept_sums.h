// See Note [Across a boundary] in boundary.h.
#pragma once

#include <span>

#include "ad/sums.h"
#include "ir/builder.h"

namespace ksc::ad {

// Copies the function to where the builder stands, and gives its results. There is a tensor for each sum: a reference
// is given the sum's values, and from any other they are read. Needs: the builder's parameters start with the
// function's.
ir::Values splice_with_kept_sums(ir::Builder& builder, const ir::Function& function, std::span<const Sum> kept,
                                 ir::ValueSpan tensors);

}  // namespace ksc::ad
