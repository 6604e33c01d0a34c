// For which iterations of a loop can a mask let anything through? The answer is code, for just before the nest.
#pragma once

#include "ir/rewriter.h"

namespace ksc::analysis {

// From `first` up to `end`. Both lie between 0 and the loop's count, in order.
struct Hull {
  ir::Value first;
  ir::Value end;
};

// Whether the condition compares Integers that move with the loop, and so may have a hull that is less than all of it.
bool has_hull(ir::Value condition, const ir::Inst& loop);

// Outside it the condition does not have that truth, in any iteration of the nest's other loops. `outside` has copied
// all that comes before the nest. Needs: the counts of the loops around the condition are from there.
Hull find_hull(ir::Rewriter& outside, ir::Value condition, bool truth, const ir::Inst& loop, const ir::Inst& nest);

}  // namespace ksc::analysis
