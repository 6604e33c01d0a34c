// A nest that goes down the columns of a matrix, as a transposed matrix times a vector does, meets a new page at every
// step. Blocks of its inner loop move outside, so that it goes along a few rows at a time. A whole interchange would
// add to memory at every step, where a block adds in registers.
#include <algorithm>

#include "analysis/ranges.h"
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/tile.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  for_each_statement(analyses.function, [&](const Path& path) {
    const Enclosure last = path.back();
    // Inside another parallel loop, a matrix is small or is a matrix product's.
    if (last.child == nullptr || !last.child->loop || !last.is_parallel() ||
        std::ranges::count_if(path, &Enclosure::is_parallel) > 1)
      return;
    const Inst& inner = *last.child;
    if (constant_bound(inner.count()) <= tuning.nests.few_rows || contains_op(inner.body(), Op::kLoop) ||
        !transform::can_tile_sum(*last.owner, inner) || !goes_down_columns(*last.owner, inner, analyses.variance()) ||
        !analyses.is_permutable(Path{last, {&inner, &inner.body(), nullptr}}))
      return;
    plan[last.owner].emplace_back([last](transform::Distribution& from) {
      transform::tile_sum(from, {last}, Value::integer(tuning.nests.interchanged_rows), {.is_short = true});
      from.builder.remark(last.child->origin, "interchanged in blocks with the loop around it, to go along rows");
    });
  });
  return plan;
}

}  // namespace

bool interchange_loops(const Unit& unit) { return transform::distribute(unit, plan); }

}  // namespace ksc::cpu
