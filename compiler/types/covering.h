// The versions of functions in which a sparsity pattern is found for all points at once.
#pragma once

#include <map>
#include <vector>

#include "types/program.h"

namespace ksc::types {

// Gives a body to the covering of each source, and adds those of the functions that they call. A covering has the
// value of its source, but runs both branches of each `if` whose condition may depend on a Float:
//
//   (if c a b)    =>    (let ((x a) (y b)) (if c (cover x y) (cover y x)))
//
// The branch that is not taken must not fail for that, so a covering has no `assert`s, and its indices and conversions
// are made safe. One that recurses or has a `while` might never end, and is left as it is.
// Needs: the program is first-order.
void cover_branches(Program& program, std::vector<FunctionId> sources, std::map<FunctionId, FunctionId>& coverings);

}  // namespace ksc::types
