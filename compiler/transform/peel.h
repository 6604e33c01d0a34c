// Peeling: a loop becomes two, one after the other, which may be compiled differently.
//
//   s = loop.sum n { i: f(i) }     =>     a = loop.sum m { i: f(i) }
//                                         b = loop.sum n - m { r: f(m + r) }
//                                         s = a + b
#pragma once

#include "transform/split.h"

namespace ksc::transform {

// Runs a range of iterations from that state, and gives the state after them and then their totals.
using RunRange = std::function<ir::Values(Range range, ir::ValueSpan state)>;

// Gives the same for all the iterations. Needs: `at` is 0, or lies between 0 and the count.
ir::Values peel(ir::Builder& builder, ir::Value count, ir::Value at, ir::ValueSpan initial,
                std::span<const ir::Output> totals, const RunRange& before, const RunRange& after);

// The same for an old loop, of which the second part is a plain copy. A test of the index folds in the parts only if
// `at` is plain to see. So to peel one iteration, branch on whether the count is positive, and there pass 1.
void peel(ir::Rewriter& rewriter, Pieces& pieces, ir::Value at, const RunRange& before);

}  // namespace ksc::transform
