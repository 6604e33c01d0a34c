// A loop in which each step writes its own slice of a tensor need not carry that tensor. It stacks the slices, and
// carries only those that later steps read:
//
//   t1 = loop n - 1, t0 { i, t:                    s = loop.stack n - 1, t0[0] { i, last:
//     yield set t, f(t[i]), i + 1 }          =>      x = f(last); yield x, x }
//                                                  t1 = loop.stack n { k: yield k > 0 ? s[k - 1] : t0[k] }
//
// What no step has written yet is read from t0. The last loop costs as much as all of t0 under the prefix.
#pragma once

#include "analysis/state_uses.h"
#include "ir/rewriter.h"

namespace ksc::transform {

// The rewriter of the loop's body binds each version to its slice, and passes the accesses to this.
class SlicedState {
 public:
  SlicedState(ir::Rewriter& rewriter, const ir::Inst& loop, std::size_t state, analysis::OwnSlices slices);

  // The slices that are behind the first step, latest first.
  ir::Values initial();
  // Gives the step's own slice, as it finds it.
  ir::Value begin_step(ir::Value index, ir::ValueSpan behind);
  // Adds to the iteration what it carries, and then what it stacks.
  void end_step(ir::Value slice, ir::Iteration& iteration) const;
  // The whole tensor, given the stack.
  ir::Value finish(ir::Value stack);

  // The row or element that a kIndex gives. Null if it is a plain part of its operand.
  ir::Value read(const ir::Inst& index, const analysis::Access& place);
  ir::Value write(const ir::Inst& set);

 private:
  // Of one value for each axis of the tensor, those that are for the axes of a slice.
  ir::Values within_slice(ir::ValueSpan all) const;
  ir::Value position_at(ir::Value index);
  ir::Value has_prefix();
  ir::Value load_slice(ir::Value index);

  ir::Rewriter& rewriter_;
  ir::Builder& builder_;
  const ir::Inst& loop_;
  const analysis::OwnSlices slices_;
  const ir::Value start_;
  const ir::Values sizes_;
  ir::Values prefix_;
  ir::Value first_;
  ir::Values behind_;
};

}  // namespace ksc::transform
