// Branches that are taken on one side of a diagonal, as in causal attention. That is about half the time, so a product
// under one is much faster taken in full.
#pragma once

#include "opt/nests/path.h"

namespace ksc::opt {

// Whether the branch is taken at least where the index of one of these loops is past that of the other, and otherwise
// turns only on what is outside the nest.
bool is_triangle(const Level& branch, const ir::Inst& first, const ir::Inst& second, const ir::Inst& nest);

// Whether all that the value takes from deeper than `depth` is arithmetic and elements of dense tensors.
bool can_be_read_in_vain(ir::Value value, int depth);

}  // namespace ksc::opt
