// Where a kernel keeps its temporaries, and which of its additions must be atomic.
#include <algorithm>
#include <unordered_map>

#include "analysis/aliasing.h"
#include "analysis/dependence.h"
#include "analysis/ranges.h"
#include "gpu/loops.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

void for_each_kernel(const Region& region, int depth, void (*visit)(Inst& kernel, int host_depth)) {
  for (Inst* inst : region.insts) {
    if (inst->op == Op::kKernel) visit(*inst, depth);
    for (const Region& inner : inst->regions) for_each_kernel(inner, depth + 1, visit);
  }
}

void place_temporaries_of(Inst& kernel, int host_depth) {
  const std::vector<Touch> touches = find_touches(kernel, host_depth);
  ValueSet of_one_thread;
  walk(kernel, [&](const Inst& inst) {
    for (const Value tensor : inst.is_at(Level::kTeam) ? find_temporaries(inst) : Values())
      of_one_thread.insert(tensor);
  });
  for (const Value tensor : find_temporaries(kernel)) {
    const bool is_private = of_one_thread.contains(tensor);
    // Registers hold nothing that several threads fill, and take no atomic addition, as a product makes.
    const bool needs_memory = std::ranges::any_of(touches, [&](const Touch& touch) {
      const bool fills_together = !is_private && touch.writes() && team_loop_among(touch.loops) != nullptr;
      return touch.tensor == tensor && (fills_together || touch.inst->op == Op::kContract);
    });
    const std::optional<double> elements = bound_elements(tensor, host_depth)->as_constant();
    space_of(tensor) = !needs_memory && elements && *elements <= kGpuTarget.stack_elements ? Space::kLocal
                       : is_private                                                        ? Space::kPerThread
                                                                                           : Space::kPerTeam;
  }
}

// Whether two threads may add to one element of the tensor at the same time.
bool may_collide(Value tensor, std::span<const Touch> additions) {
  std::unordered_map<const Inst*, std::vector<Access>> by_loop;
  for (const Touch& addition : additions) {
    for (const Inst* loop : addition.loops) {
      if (loop->is_at(Level::kSequential)) continue;
      if (addition.tensor != tensor && may_overlap(addition.tensor, tensor)) return true;
      if (addition.tensor == tensor && !is_inside(tensor, *loop)) by_loop[loop].push_back(addition);
    }
  }
  return std::ranges::any_of(by_loop, [](const auto& entry) { return !are_disjoint(entry.second, *entry.first); });
}

void mark_atomics_of(Inst& kernel, int host_depth) {
  std::vector<Touch> additions = find_touches(kernel, host_depth);
  std::erase_if(additions, [](const Touch& touch) { return !touch.adds(); });
  ValueMap<bool> collides;
  for (const Value tensor : find_temporaries(kernel)) {
    if (space_of(tensor) != Space::kPerTeam) collides[tensor] = false;
  }
  for (const Touch& addition : additions) {
    if (!collides.contains(addition.tensor)) collides[addition.tensor] = may_collide(addition.tensor, additions);
    if (collides[addition.tensor]) addition.inst->flags |= kAtomic;
  }
}

}  // namespace

bool place_temporaries(const Unit& unit) {
  for (const FunctionId id : unit.functions) for_each_kernel(unit.module[id].body, 0, place_temporaries_of);
  return false;
}

bool mark_atomics(const Unit& unit) {
  for (const FunctionId id : unit.functions) for_each_kernel(unit.module[id].body, 0, mark_atomics_of);
  return false;
}

}  // namespace ksc::gpu
