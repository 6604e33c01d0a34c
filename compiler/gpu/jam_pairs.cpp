// In a sum over pairs every iteration loads all of the other side, and those loads are what it waits for. So a team
// takes a few iterations together, and each element that it loads serves them all.
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "gpu/loops.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"
#include "target/tuning.h"
#include "transform/unroll_and_jam.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

bool sums_over_pairs(const Inst& loop) {
  if (!can_reorder(loop) || is_short(loop) || contains_op(loop, Op::kCheck) || contains_op(loop, Op::kContract) ||
      !find_temporaries(loop).empty() || estimate_cost(loop.body(), 1) > tuning.kernels.largest_jammed_body)
    return false;
  const Variance variance(loop);
  return std::ranges::any_of(loop.body().insts, [&](const Inst* inner) {
    if (!only_sums(*inner) || is_short(*inner) || is_inside(inner->count(), loop) || has_long_loops(inner->body()))
      return false;
    std::vector<Touch> of_other_side = find_touches(*inner, loop.index().depth() - 1);
    std::erase_if(of_other_side, [&](const Touch& touch) { return touch.stride(*inner, variance) == Stride::kNone; });
    return !of_other_side.empty() && std::ranges::all_of(of_other_side, [&](const Touch& touch) {
      return !touch.writes() && touch.stride(loop, variance) == Stride::kNone;
    });
  });
}

class PairJammer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    if (!inst.is_parallel() || is_in_parallel_loop_) return copy(inst);
    if (sums_over_pairs(inst)) {
      builder.remark(inst.origin, "unrolled and jammed, as its iterations read the same other side");
      return transform::unroll_and_jam(*this, inst, tuning.nests.jammed);
    }
    is_in_parallel_loop_ = true;
    copy(inst);
    is_in_parallel_loop_ = false;
  }

  bool is_in_parallel_loop_ = false;
};

}  // namespace

bool jam_pairs(const Unit& unit) { return rewrite_where<PairJammer>(unit, sums_over_pairs); }

}  // namespace ksc::gpu
