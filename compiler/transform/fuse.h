// Fusion, of loops that stand side by side and of a producer into its reader.
#pragma once

#include "ir/rewriter.h"

namespace ksc::transform {

// A rewriter that can run several loops as one:
//
//   t = loop.stack n { i: yield f(i) }          =>     t, s = loop.stack.sum n { i: x = f(i); yield x, g(x) }
//   s = loop.sum n { j: yield g(t[j]) }
class Fuser : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  // Needs: they have one count, analysis::can_reorder holds of each, and each reads the results of those before it only
  // at its own index.
  void fuse(std::span<const ir::Inst* const> loops);
  void visit(const ir::Inst& inst) override;

 private:
  ir::ValueMap<ir::Value> rows_;  // For the results of the loops being fused, this iteration's row.
};

// Computes one row of a stacked output of a parallel loop anew, where the builder stands.
ir::Value inline_row(ir::Builder& builder, ir::Value stack, ir::Value position);

}  // namespace ksc::transform
