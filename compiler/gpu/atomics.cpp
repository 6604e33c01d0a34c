// Note [The same bits]
//
// Atomic additions of Floats land in no fixed order, and so round differently from run to run. Where that must not
// show, they go to a copy whose elements are bins of integers, which add associatively; see the runtime's
// device/bins.h. That serves a tensor that the kernel only adds to. For any other, the threads that could meet there
// are made one.
#include "gpu/atomics.h"

#include <unordered_map>

#include "analysis/aliasing.h"
#include "analysis/dependence.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

bool may_collide_at(Level level, Value tensor, const Site& site) {
  std::unordered_map<const Inst*, std::vector<Access>> by_loop;
  for (const Touch& addition : site.touches) {
    for (const Inst* loop : addition.loops) {
      if (!addition.adds() || !loop->is_at(level)) continue;
      if (addition.tensor != tensor && may_overlap(addition.tensor, tensor)) return true;
      if (addition.tensor == tensor && !is_inside(tensor, *loop)) by_loop[loop].push_back(addition);
    }
  }
  return std::ranges::any_of(by_loop, [](const auto& entry) { return !are_disjoint(entry.second, *entry.first); });
}

void order_additions_of(Inst& kernel, const Site& site) {
  const Values temporaries = find_temporaries(kernel);
  for (const Touch& addition : site.touches) {
    const Value tensor = addition.tensor;
    if (!addition.inst->has(kAtomic) || !tensor.type().holds_floats()) continue;
    if (is_only_added_to(tensor, site)) {
      addition.inst->flags |= kBinned;
      continue;
    }
    if (may_collide_at(Level::kTeam, tensor, site)) kernel.flags |= kLoneThreads;
    if (std::ranges::count(temporaries, tensor) == 0 && may_collide_at(Level::kGrid, tensor, site))
      kernel.flags |= kLoneTeam;
  }
}

}  // namespace

bool may_collide(Value tensor, const Site& site) {
  return may_collide_at(Level::kGrid, tensor, site) || may_collide_at(Level::kTeam, tensor, site);
}

bool is_only_added_to(Value tensor, const Site& site) {
  const auto is_in_the_way = [&](Value view) {
    return view.type().is_ref &&
           may_overlap(Access::of(view, [&](Value value) { return !site.is_given(value); }).tensor, tensor);
  };
  return site.is_given(tensor) && !contains(site.kernel, [&](const Inst& inst) {
           const bool only_adds = inst.op == Op::kAddTo || inst.op == Op::kContract || inst.op == Op::kMerge ||
                                  inst.op == Op::kSize ||
                                  ((inst.op == Op::kIndex || inst.op == Op::kSegment) && inst.result().type().is_ref);
           const auto passes_it_on = [&](const Region& region) {
             return std::ranges::any_of(region.yields, is_in_the_way);
           };
           return (!only_adds && std::ranges::any_of(inst.operands, is_in_the_way)) ||
                  std::ranges::any_of(inst.regions, passes_it_on);
         });
}

bool mark_atomics(const Unit& unit) {
  return annotate_kernels(unit, [](Inst& kernel, const Site& site) {
    ValueMap<bool> collides;
    for (const Value tensor : find_temporaries(kernel)) {
      if (space_of(tensor) != Space::kPerTeam) collides[tensor] = false;
    }
    for (const Touch& addition : site.touches) {
      if (!addition.adds()) continue;
      if (!collides.contains(addition.tensor)) collides[addition.tensor] = may_collide(addition.tensor, site);
      if (collides[addition.tensor]) addition.inst->flags |= kAtomic;
    }
  });
}

bool order_additions(const Unit& unit) {
  return unit.module.arithmetic.deterministic && annotate_kernels(unit, order_additions_of);
}

}  // namespace ksc::gpu
