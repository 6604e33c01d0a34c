// Unroll-and-jam: several iterations of a parallel loop run as one, and so do the loops inside them.
//
//   loop n { i:                              loop n div 2 { k:
//     s = loop.sum m { j: f(i, j) }    =>      s0, s1 = loop.sum.sum m { j: f(2 k, j), f(2 k + 1, j) }
//     g(i, s) }                                g(2 k, s0); g(2 k + 1, s1) }
//                                            loop n mod 2 { ... }
//
// The copies share what does not vary in the loop, and their sums do not wait for each other.
#pragma once

#include "ir/rewriter.h"

namespace ksc::transform {

// Needs: analysis::can_reorder holds of the loop, and no loop in it stacks anything.
void unroll_and_jam(ir::Rewriter& rewriter, const ir::Inst& loop, int factor);

}  // namespace ksc::transform
