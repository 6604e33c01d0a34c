#include "cpu/staging.h"

#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::cpu {

using namespace ir;

std::vector<const Inst*> find_staged_accesses(const Inst& loop, const LaneAnalysis& lanes) {
  // Rows are loaded before the block runs, so no check may stand in the way.
  const auto is_obstacle = [](const Inst& inst) { return inst.loop || inst.op == Op::kCheck; };
  const bool is_short = loop.count().is_constant() && loop.count().as_integer() < tuning.lanes.shortest_staged;
  if (is_short || !lanes.is_uniform(loop.count()) || contains(loop.body(), is_obstacle)) return {};
  std::vector<const Inst*> accesses;
  for (const Inst* inst : loop.body().insts) {
    if (inst->op != Op::kIndex && inst->op != Op::kStore && inst->op != Op::kAddTo) continue;
    const Value row = inst->operands[0];
    if (inst->operands[1] == loop.index() && row.depth() < loop.index().depth() && row.type().axes == 1 &&
        row.type().scalar == Scalar::kFloat && lanes[row] == Variation::kStrided)
      accesses.push_back(inst);
  }
  return accesses;
}

}  // namespace ksc::cpu
