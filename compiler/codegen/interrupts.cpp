#include "codegen/interrupts.h"

#include <algorithm>

#include "analysis/cost.h"
#include "analysis/ranges.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::codegen {
namespace {

using namespace ir;

bool is_negligible(const Inst& inst) {
  return analysis::estimate_cost(inst, 2 * tuning.emission.uninterrupted_work) <= tuning.emission.uninterrupted_work &&
         !contains(inst, [](const Inst& inner) { return inner.callee || inner.op == Op::kContract; });
}

}  // namespace

bool may_run_long(const Inst& loop) {
  if (is_negligible(loop)) return false;
  const auto stores = [](const Inst* inst) { return inst->op == Op::kStore || inst->op == Op::kStoreLanes; };
  const bool is_innermost =
      std::ranges::all_of(loop.body().insts, [](const Inst* inst) { return is_negligible(*inst); });
  return !is_innermost || loop.loop->is_conditional ||
         !(analysis::is_within_a_size(loop.count(), tuning.emission.uninterrupted_work) ||
           std::ranges::any_of(loop.body().insts, stores));
}

}  // namespace ksc::codegen
