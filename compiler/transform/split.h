// Strip-mining: a loop becomes a loop over tiles, around one over each tile. It is right for any loop that has a count.
//
//   s, t = loop.sum.stack n { i: yield f(i), g(i) }   =>   t = allocate n
//                                                          s = loop.sum ceil(n / length) { k:
//                                                            loop.sum min(length, n - k length) { r:
//                                                              i = k length + r; store t, i, g(i); yield f(i) } }
#pragma once

#include "ir/rewriter.h"

namespace ksc::transform {

// Consecutive iterations.
struct Range {
  ir::Value first;
  ir::Value count;
};

// Tile `number` of those of that length. analysis::Tile recognises a loop over it.
Range cut(ir::Builder& builder, ir::Value whole_count, ir::Value length, ir::Value number);

// A loop over the tiles of a count. Needs: the length is positive.
ir::Values for_each_tile(ir::Builder& builder, ir::Value count, ir::Value length, ir::ValueSpan initial,
                         const std::function<ir::Iteration(Range tile, ir::ValueSpan state)>& body,
                         const ir::LoopForm& form = {});

// Rebuilds a loop from pieces, which between them must run each iteration once, and in order if it carries anything.
// The stacked outputs are stored in their places. So the results of a piece are its state, which is the carried values,
// and then its totals, which are the reduced outputs. Needs: the loop is not conditional.
class Pieces {
 public:
  Pieces(ir::Rewriter& rewriter, const ir::Inst& loop);

  ir::Value count() const { return count_; }
  const ir::Values& initial() const { return initial_; }
  // How each total is reduced.
  const std::vector<ir::Output>& totals() const { return totals_; }

  // One iteration, with no loop around it.
  ir::Iteration iterate(ir::Value index, ir::ValueSpan state);
  // A loop over the range.
  ir::Values run(Range range, ir::ValueSpan state, ir::LoopForm form);
  ir::Values run(Range range, ir::ValueSpan state) { return run(range, state, ir::Rewriter::form_of(loop_)); }
  // The iteration of a loop around a piece.
  ir::Iteration pass_on(ir::ValueSpan results) const;
  // Binds the results of the old loop, given those of all the pieces together.
  void finish(ir::ValueSpan results);

 private:
  ir::Rewriter& rewriter_;
  const ir::Inst& loop_;
  ir::Value count_;
  ir::Values initial_;
  ir::Values refs_;  // For each output. Null for a total.
  std::vector<ir::Output> totals_;
};

// The iteration that takes the results of one more piece into those so far, where each piece started afresh. This is
// the one path of every reduction. Needs: analysis::can_regroup holds of the loop, and it stacks nothing.
ir::Iteration include(ir::Rewriter& rewriter, const ir::Inst& loop, ir::ValueSpan state, ir::ValueSpan results);

void split(ir::Rewriter& rewriter, const ir::Inst& loop, ir::Value length);

}  // namespace ksc::transform
