// Finds the sizes of the rows that a loop makes, without running its body.
#pragma once

#include "ir/rewriter.h"

namespace ksc::cpu {

// The allocation that `row` is the finished form of, if the region makes it. Else null.
const ir::Inst* allocation_of(ir::Value row, const ir::Region& region);

// The tensor from outside the loop whose row, in each iteration, has the sizes of this one. Else null.
ir::Value find_model(ir::Value row, const ir::Inst& loop);

// Repeats the Integer arithmetic and the loads that sizes depend on, for one iteration. That runs ahead of the body's
// checks, so a load that is out of range gives 0, and the body then fails before it comes to the row.
class RowSizes {
 public:
  // Gives a size of a row of a boxed tensor from outside the loop, or 0 if there is no such row.
  using MeasureRow = std::function<ir::Value(ir::Value rows, ir::Value position, int axis)>;

  // `outside` has copied all that comes before the loop.
  RowSizes(ir::Builder& builder, ir::Rewriter& outside, const ir::Inst& loop, ir::Value index, MeasureRow measure_row)
      : builder_(builder), outside_(outside), loop_(loop), measure_row_(std::move(measure_row)) {
    known_[loop.index()] = index;
  }

  // Null if it turns on anything else.
  ir::Value size(ir::Value tensor, int axis);

 private:
  bool is_outside(ir::Value value) const { return value.depth() < loop_.index().depth(); }
  ir::Value scalar(ir::Value value);
  ir::Value compute(const ir::Inst& inst);
  ir::Value load(const ir::Inst& index);

  ir::Builder& builder_;
  ir::Rewriter& outside_;
  const ir::Inst& loop_;
  MeasureRow measure_row_;
  ir::ValueMap<ir::Value> known_;
};

}  // namespace ksc::cpu
