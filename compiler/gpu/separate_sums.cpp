//   loop n { i: loop m { j:                     loop m { j: add_to a, j, loop.sum n { i: f(i, j) } }
//     add_to a, j, f(i, j); rest(i, j) } }  =>  loop n { i: loop m { j: rest(i, j) } }
//
// What the two share is found twice, which is far cheaper than an atomic addition. But data that varies with both loops
// would be read twice, so at the top, where that is the cost of a kernel, there must be none: it is a sum over pairs.
#include <algorithm>

#include "gpu/loops.h"
#include "gpu/passes.h"
#include "transform/permute.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// Whether finding these again inside the inner loop would repeat a loop of the outer one.
bool needs_outer_loop(Values pending, const Inst& outer, const Inst& inner) {
  ValueSet seen;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const Inst* def = value.def();
    if (def == nullptr || !is_inside(value, outer) || !seen.insert(value).second) continue;
    if (def->op == Op::kFreeze || (!is_inside(value, inner) && contains_op(*def, Op::kLoop))) return true;
    append(pending, free_values(*def));
  }
  return false;
}

transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  for_each_statement(analyses.function, [&](const Path& whole) {
    const Inst* add = whole.back().child;
    const Loops loops = loops_of(whole);
    if (add == nullptr || add->op != Op::kAddTo || loops.size() < 2) return;
    const Inst& outer = *loops.end()[-2];
    const Inst& inner = *loops.back();
    const Path path(std::ranges::find(whole, &outer, &Enclosure::owner), whole.end());
    const Access target = Access::of(*add, outer);
    if (is_short(outer) || is_short(inner) || has_long_loops(inner.body()) || !analyses.is_permutable(path) ||
        is_inside(target.tensor, outer) || target.stride(outer, analyses.variance()) != Stride::kNone ||
        !target.is_affine(outer) || needs_outer_loop(transform::inputs_of(*add, target), outer, inner))
      return;
    const auto varies_in_both = [&](const Touch& touch) {
      return touch.stride(outer, analyses.variance()) != Stride::kNone &&
             touch.stride(inner, analyses.variance()) != Stride::kNone;
    };
    const auto parallel_around = std::count_if(loops.begin(), loops.end() - 2, std::not_fn(&Inst::is_sequential));
    const bool is_pairwise = std::ranges::none_of(find_touches(inner, outer.index().depth() - 1), varies_in_both);
    const bool is_of_one_team = parallel_around == 1 && is_inside(target.tensor, *loops.front());
    if (!(parallel_around == 0 ? is_pairwise : is_of_one_team)) return;
    plan[&outer].emplace_back([path, order = Loops{&inner, &outer}](transform::Distribution& from) {
      transform::permute(from, path, order);
      from.builder.remark(order.front()->origin, "its additions have a nest of their own, and need not be atomic");
    });
  });
  return plan;
}

}  // namespace

bool separate_sums(const Unit& unit) { return transform::distribute(unit, plan); }

}  // namespace ksc::gpu
