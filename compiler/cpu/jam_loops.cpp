// In a convolution over channels every output channel reads the same windows, and each sum waits for its own last
// term. So a few output channels are taken together.
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/unroll_and_jam.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// Whether all its iterations sum over one sliding window, and it holds another loop to fill the lanes.
bool shares_windows(const Inst& loop) {
  const auto is_irregular = [](const Inst& inst) { return inst.op == Op::kIf || inst.op == Op::kAddTo; };
  if (!loop.loop || loop_depth(loop.body()) < 2 || loop.loop->is_short || contains(loop, is_irregular) ||
      estimate_cost(loop.body(), 1) > tuning.lanes.largest_peeled_body || !can_reorder(loop))
    return false;
  const Variance variance(loop);
  return std::ranges::any_of(find_touches(loop), [&](const Touch& touch) {
    return !touch.writes() && !touch.loops.back()->results.empty() && touch.stride(loop, variance) == Stride::kNone &&
           is_sliding(touch.positions.back(), touch.loops);
  });
}

class LoopJammer : public Rewriter {
 public:
  explicit LoopJammer(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  void visit(const Inst& inst) override {
    if (!shares_windows(inst) || contains(inst.body(), shares_windows)) return copy(inst);
    builder.remark(inst.origin, "unrolled and jammed, as its iterations read the same windows");
    transform::unroll_and_jam(*this, inst, tuning.nests.jammed);
  }
};

}  // namespace

bool jam_loops(const Unit& unit) { return rewrite_where<LoopJammer>(unit, shares_windows); }

}  // namespace ksc::cpu
