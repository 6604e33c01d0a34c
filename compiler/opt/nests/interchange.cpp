// A nest that goes down the columns of a matrix, as a transposed matrix times a vector does, meets a new page at every
// step. Blocks of its inner loop move outside, so that it goes along a few rows at a time. A whole interchange would
// add to memory at every step, where a block adds in registers.
#include <algorithm>

#include "ir/walk.h"
#include "opt/nests/blocks.h"
#include "opt/nests/split_nests.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

constexpr std::int64_t kRowsInBlock = 8;
constexpr std::int64_t kFewRows = 64;

// Each path is one level, whose child is the inner loop.
using Sites = NestSites<Path>;

bool goes_down_columns(const Inst& outer, const Inst& inner, const Dependence& depends) {
  int down = 0;
  int along = 0;
  walk(inner.body(), [&](const Inst& access) {
    if (access.op != Op::kAddTo && (access.op != Op::kIndex || access.result().type().is_tensor())) return;
    const Value row = access.operands[0];
    const Value column = access.operands[1];
    const bool steps_along = Linear::of(column).factor(outer.index()) == 1 && !depends(column, inner);
    down += steps_along && depends(row, inner) && !depends(row, outer) ? 1 : 0;
    along += depends(row, outer) && depends(column, inner) ? 1 : 0;
  });
  return down > 0 && along == 0;
}

bool can_leave(const Inst& outer, const Inst& inner) {
  const bool is_short = inner.count().is_constant() && inner.count().as_integer() <= kFewRows;
  return !is_short && !contains_op(inner.body(), Op::kLoop) && can_move_blocks_out(outer, inner);
}

Sites find_sites(const Function& function) {
  if (loop_depth(function.body) <= 1) return {};
  const Dependence depends(function);
  const PlainLoops plain;
  Sites sites;
  for_each_statement(function, [&](const Path& path) {
    const Level& last = path.back();
    const auto is_parallel = [](const Level& level) { return level.is_loop() && !level.owner->is_sequential(); };
    // Inside another parallel loop, a matrix is small or is a matrix product's.
    if (last.child == nullptr || !last.child->loop || !is_parallel(last) ||
        std::ranges::count_if(path, is_parallel) > 1)
      return;
    const Inst& inner = *last.child;
    if (can_leave(*last.owner, inner) && goes_down_columns(*last.owner, inner, depends) &&
        is_rectangular(Path{last, {&inner, &inner.body(), nullptr}}, plain))
      sites[last.owner].push_back({last});
  });
  return sites;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path) {
  move_blocks_out(builder, outside, splitter, path, Value::integer(kRowsInBlock), {.is_window = true});
  builder.remark(path.back().child->origin, "interchanged in blocks with the loop around it, to go along rows");
}

}  // namespace

bool interchange_loops(const Unit& unit) { return split_nests(unit, find_sites, take_out); }

}  // namespace ksc::opt
