#include "gpu/loops.h"

#include <algorithm>

#include "analysis/access.h"
#include "analysis/cost.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;

// It may also be skipped, where the inner loop is empty.
bool can_repeat(const Inst* inst) {
  return is_speculatable(*inst) || inst->op == Op::kIndex || (inst->op == Op::kCheck && !is_binding(inst->failure));
}

const Inst* perfectly_nested(const Inst& outer, int host_depth) {
  const std::vector<Inst*>& insts = outer.body().insts;
  const auto inner = std::ranges::find_if_not(insts, can_repeat);
  if (inner == insts.end() || !(*inner)->is_parallel() || (*inner)->count().depth() > host_depth) return nullptr;
  double repeated = 0;
  for (auto before = insts.begin(); before != inner; ++before) repeated += analysis::estimate_cost(**before, 1);
  const bool ends_there =
      std::all_of(inner + 1, insts.end(), [](const Inst* after) { return after->op == Op::kFreeze; });
  const bool is_perfect = ends_there && analysis::continues_reductions(outer, **inner);
  return is_perfect && repeated <= tuning.kernels.repeated_by_grid ? *inner : nullptr;
}

// Whether each iteration looks up a row, which a loop inside it goes along.
bool looks_up_rows(const Inst& loop) {
  const analysis::Variance variance(loop);
  const std::vector<analysis::Touch> touches = analysis::find_touches(loop);
  return std::ranges::any_of(touches, [&](const analysis::Touch& touch) {
    const Inst& inner = *touch.loops.back();
    return touch.loops.size() == 2 && inner.is_parallel() && !is_short(inner) &&
           !analysis::is_inside(touch.tensor, loop) && touch.stride(loop, variance) == analysis::Stride::kIrregular &&
           touch.stride(inner, variance) == analysis::Stride::kUnit;
  });
}

}  // namespace

std::vector<const Inst*> find_perfect_nest(const Inst& loop, int host_depth) {
  std::vector<const Inst*> nest = {&loop};
  while (const Inst* inner = perfectly_nested(*nest.back(), host_depth)) nest.push_back(inner);
  return nest;
}

std::vector<const Inst*> find_grid(const Inst& loop, int host_depth) {
  std::vector<const Inst*> grid = find_perfect_nest(loop, host_depth);
  const Inst& last = *grid.back();
  if (grid.size() == 1 || is_short(last) || has_long_loops(last.body()) || contains_op(last, Op::kContract))
    return grid;
  const auto needs_no_indices = [&](const analysis::Touch& touch) {
    return std::ranges::equal(touch.positions, grid, {}, {}, &Inst::index);
  };
  if (!std::ranges::all_of(analysis::find_touches(loop, host_depth), needs_no_indices)) grid.pop_back();
  return grid;
}

void find_team_loops(const Inst& inst, std::set<const Inst*>& found) {
  if (inst.is_parallel() && !is_short(inst) && !looks_up_rows(inst)) return void(found.insert(&inst));
  for (const Region& region : inst.regions) {
    for (const Inst* inner : region.insts) find_team_loops(*inner, found);
  }
}

const Inst* find_loop_along_rows(const Inst& shared, int host_depth) {
  const analysis::Variance variance(shared);
  for (const analysis::Touch& touch : analysis::find_touches(shared)) {
    const Inst& inner = *touch.loops.back();
    const bool is_own_data = touch.tensor.depth() > host_depth && !analysis::is_inside(touch.tensor, shared);
    if (is_own_data && std::ranges::all_of(touch.loops, &Inst::is_parallel) && !is_short(inner) &&
        inner.count().depth() <= host_depth && touch.stride(shared, variance) == analysis::Stride::kFixed &&
        touch.stride(inner, variance) == analysis::Stride::kUnit)
      return &inner;
  }
  return nullptr;
}

bool is_short(const Inst& loop) { return loop.loop->is_short || loop.runs_at_most(tuning.kernels.longest_unshared); }

bool has_long_loops(const Region& region) {
  return contains(region,
                  [](const Inst& inst) { return inst.loop && !inst.runs_at_most(tuning.kernels.longest_unshared); });
}

bool is_short_around_long(const Inst& loop) {
  return is_short(loop) &&
         contains(loop.body(), [](const Inst& inner) { return inner.is_parallel() && !is_short(inner); });
}

}  // namespace ksc::gpu
