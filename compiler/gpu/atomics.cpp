#include "gpu/atomics.h"

#include <unordered_map>

#include "analysis/aliasing.h"
#include "analysis/dependence.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"

namespace ksc::gpu {

using namespace ir;
using namespace analysis;

bool may_collide(Value tensor, const Site& site) {
  std::unordered_map<const Inst*, std::vector<Access>> by_loop;
  for (const Touch& addition : site.touches) {
    for (const Inst* loop : addition.loops) {
      if (!addition.adds() || loop->is_at(Level::kSequential)) continue;
      if (addition.tensor != tensor && may_overlap(addition.tensor, tensor)) return true;
      if (addition.tensor == tensor && !is_inside(tensor, *loop)) by_loop[loop].push_back(addition);
    }
  }
  return std::ranges::any_of(by_loop, [](const auto& entry) { return !are_disjoint(entry.second, *entry.first); });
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

}  // namespace ksc::gpu
