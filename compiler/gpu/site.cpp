#include "gpu/site.h"

#include <algorithm>

namespace ksc::gpu {
namespace {

using namespace ir;

void visit_kernels(const Region& region, int depth, const std::function<void(Inst&, const Site&)>& visit) {
  for (Inst* inst : region.insts) {
    if (inst->op == Op::kKernel) {
      visit(*inst, Site(*inst, depth));
    } else {
      for (const Region& inner : inst->regions) visit_kernels(inner, depth + 1, visit);
    }
  }
}

}  // namespace

Site::Site(const Inst& inst, int depth)
    : kernel(inst), host_depth(depth), touches(analysis::find_touches(inst, depth)) {
  walk(kernel, [&](const Inst& inner) {
    if (inner.is_at(Level::kGrid)) grid.push_back(&inner);
  });
}

void for_each_kernel(const Function& function, const std::function<void(Inst&, const Site&)>& visit) {
  visit_kernels(function.body, 0, visit);
}

bool annotate_kernels(const Unit& unit, const std::function<void(Inst&, const Site&)>& annotate) {
  for (const FunctionId id : unit.functions) for_each_kernel(unit.module[id], annotate);
  return false;
}

const Inst* team_loop_of(const analysis::Touch& touch) {
  const auto found = std::ranges::find_if(touch.loops, [](const Inst* loop) { return loop->is_at(Level::kTeam); });
  return found == touch.loops.end() ? nullptr : *found;
}

Value unfrozen(Value tensor) {
  const Inst* freeze = def_if(tensor, Op::kFreeze);
  return freeze != nullptr ? freeze->operands[0] : tensor;
}

}  // namespace ksc::gpu
