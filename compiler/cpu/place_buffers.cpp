#include "analysis/liveness.h"
#include "analysis/ranges.h"
#include "cpu/passes.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;

bool fits(ValueSpan sizes, std::int64_t room) {
  for (const Value size : sizes) {
    const std::int64_t bound = analysis::static_size(size);
    if (bound <= 0 || bound > room) return false;
    room /= bound;
  }
  return true;
}

void place(Region& region, const ValueSet& escaping, std::int64_t room) {
  for (Inst* inst : region.insts) {
    for (Region& inner : inst->regions) place(inner, escaping, room);
    if (info(inst->op).attribute != Attribute::kSpace) continue;
    if (!escaping.contains(inst->result()) && !inst->result().type().element().is_counted())
      inst->space = fits(inst->operands, room) ? Space::kLocal : Space::kArena;
  }
}

}  // namespace

bool place_buffers(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    Function& function = unit.module[id];
    place(function.body, analysis::find_escaping(function),
          unit.graph.is_recursive(id) ? tuning.emission.recursive_stack_elements : unit.target.stack_elements);
  }
  return false;
}

}  // namespace ksc::cpu
