// How often do the loops of a nest usually run? The answer is code, for just before the nest.
#pragma once

#include "ir/rewriter.h"

namespace ksc::analysis {

// The loop whose index a count goes by, as in a triangular nest, or null.
const ir::Inst* bounding_loop(ir::Value count);

class TripCounts {
 public:
  // `outside` has copied all that comes before the nest.
  TripCounts(ir::Rewriter& outside, const ir::Inst& nest) : outside_(outside), builder_(outside.builder), nest_(nest) {}

  // As a Float, with each loop around it half way through.
  ir::Value operator()(ir::Value count);

 private:
  // Null if it turns on more than sizes, indices and the Integers in vectors.
  ir::Value usual_value(ir::Value value, int levels);
  ir::Value find_usual_value(ir::Value value, int levels);
  ir::Value mean_gap(const ir::Inst& difference);
  ir::Value usual_element(const ir::Inst& load, int levels);
  ir::Value size_of_middle_row(const ir::Inst& size);

  ir::Rewriter& outside_;
  ir::Builder& builder_;
  const ir::Inst& nest_;
  ir::ValueMap<ir::Value> usual_;
};

}  // namespace ksc::analysis
