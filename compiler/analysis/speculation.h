// What can be found without the checks and branches that guard it?
#pragma once

#include "ir/ir.h"

namespace ksc::analysis {

// Whether all that the value takes from deeper than `depth` is a little arithmetic, branches and elements of dense
// tensors of Floats. transform/speculate.h can then find it anywhere.
bool can_speculate(ir::Value value, int depth);

// What such a value is made from. For a branch that is what its regions yield, and then its condition.
ir::Values ingredients_of(ir::Value value);

}  // namespace ksc::analysis
