#include "gpu/loops.h"

#include <algorithm>

#include "analysis/cost.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;

bool is_parallel(const Inst& inst) { return inst.op == Op::kLoop && !inst.is_sequential(); }

bool is_short(const Inst& loop) {
  return loop.count().is_constant() && loop.count().as_integer() <= tuning.kernels.longest_unshared;
}

// It may also be skipped, where the inner loop is empty.
bool can_repeat(const Inst* inst) {
  return is_speculatable(*inst) || inst->op == Op::kIndex || (inst->op == Op::kCheck && !is_binding(inst->failure));
}

const Inst* perfectly_nested(const Inst& outer, int host_depth) {
  const std::vector<Inst*>& insts = outer.body().insts;
  const auto inner = std::ranges::find_if_not(insts, can_repeat);
  if (inner == insts.end() || !is_parallel(**inner) || (*inner)->count().depth() > host_depth) return nullptr;
  double repeated = 0;
  for (auto before = insts.begin(); before != inner; ++before) repeated += analysis::estimate_cost(**before, 1);
  const bool ends_there =
      std::all_of(inner + 1, insts.end(), [](const Inst* after) { return after->op == Op::kFreeze; });
  const bool passes_results_on =
      outer.body().yields == (*inner)->results &&
      std::ranges::equal(outer.loop->outputs, (*inner)->loop->outputs, {}, &Output::combine, &Output::combine);
  return ends_there && passes_results_on && repeated <= tuning.kernels.repeated_by_grid ? *inner : nullptr;
}

}  // namespace

std::vector<const Inst*> find_grid(const Inst& loop, int host_depth) {
  std::vector<const Inst*> grid = {&loop};
  while (const Inst* inner = perfectly_nested(*grid.back(), host_depth)) grid.push_back(inner);
  return grid;
}

void find_team_loops(const Inst& inst, std::set<const Inst*>& found) {
  if (is_parallel(inst) && !is_short(inst)) return void(found.insert(&inst));
  for (const Region& region : inst.regions) {
    for (const Inst* inner : region.insts) find_team_loops(*inner, found);
  }
}

const Inst* team_loop_among(std::span<const Inst* const> loops) {
  const auto found = std::ranges::find_if(loops, [](const Inst* loop) { return loop->is_at(Level::kTeam); });
  return found == loops.end() ? nullptr : *found;
}

bool is_short_around_long(const Inst& loop) {
  return is_short(loop) &&
         contains(loop.body(), [](const Inst& inner) { return is_parallel(inner) && !is_short(inner); });
}

}  // namespace ksc::gpu
