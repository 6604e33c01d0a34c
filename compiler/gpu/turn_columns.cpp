// A loop over the columns of a matrix may do more for each than go down it, and so cannot just be turned round. Then
// its additions to the matrix leave it, for a nest that goes along the rows:
//
//   loop m { j: s = costly(j)                 ss = loop.stack m { j: costly(j) }
//     loop n { i: add_to a[i], j, f(s) } } => loop n { i: loop m { j: add_to a[i], j, f(ss[j]) } }
#include <algorithm>

#include "analysis/cost.h"
#include "gpu/loops.h"
#include "gpu/passes.h"
#include "transform/permute.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  for_each_statement(analyses.function, [&](const Path& whole) {
    const Inst* add = whole.back().child;
    const Path path(std::ranges::find_if(whole, &Enclosure::is_loop), whole.end());
    Loops order = loops_of(path);
    if (add == nullptr || add->op != Op::kAddTo || order.size() < 2 || !analyses.is_permutable(path)) return;
    const Inst& across = *order.end()[-2];
    const Inst& down = *order.back();
    const Access target = Access::of(*add, *order.front());
    // What is found under a branch could not be materialised.
    const bool is_under_branch =
        !std::all_of(path.begin(), path.begin() + std::ssize(order), std::mem_fn(&Enclosure::is_loop));
    if (is_under_branch || is_short(across) || is_short(down) || has_long_loops(down.body()) ||
        is_inside(target.tensor, *order.front()) || target.stride(across, analyses.variance()) != Stride::kUnit ||
        target.stride(down, analyses.variance()) != Stride::kFixed ||
        !goes_down_columns(across, down, analyses.variance()))
      return;
    std::swap(order.end()[-2], order.back());
    plan[path.front().owner].emplace_back([path, order, target](transform::Distribution& from) {
      const auto is_for_whole_column = [&](Value value, const Loops& around) {
        return around.size() < order.size() && is_costly(*value.def());
      };
      from.materialize(path, transform::inputs_of(*path.back().child, target), is_for_whole_column);
      transform::permute(from, path, order);
      from.builder.remark(order.back()->origin, "its additions have a nest of their own, which goes along rows");
    });
  });
  return plan;
}

}  // namespace

bool turn_columns(const Unit& unit) { return transform::distribute(unit, plan); }

}  // namespace ksc::gpu
