// A nest that goes down the columns of a matrix, as a transposed matrix times a vector does, meets a new page at every
// step. Blocks of its inner loop move outside, so that it goes along a few rows at a time:
//
//   loop m { j:                           s = zeros m
//     t = loop.sum n { i: a[i][j] }  =>   loop blocks { b: loop m { j:
//     rest(t) }                             add_to s, j, loop.sum block(b) { i: a[i][j] } } }
//                                         loop m { j: rest(s[j]) }
//
// A whole interchange would add to memory at every step, where a block adds in registers.
#include <algorithm>

#include "ir/chunks.h"
#include "ir/tensors.h"
#include "ir/walk.h"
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
  const auto is_own_ref = [&](Value value) { return value.type().is_ref && is_inside(value, outer); };
  const bool is_short = inner.count().is_constant() && inner.count().as_integer() <= kFewRows;
  return !is_short && !contains_op(inner.body(), Op::kLoop) && only_sums(inner) &&
         std::ranges::none_of(inner.results, &Type::is_counted, &Value::type) &&
         std::ranges::none_of(free_values(inner), is_own_ref);
}

Sites find_sites(const Function& function) {
  if (loop_depth(function.body) <= 1) return {};
  const Dependence depends(function);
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
        is_rectangular(Path{last, {&inner, &inner.body(), nullptr}}))
      sites[last.owner].push_back({last});
  });
  return sites;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path) {
  const Inst& outer = *path.front().owner;
  const Inst& inner = *path.front().child;
  const Values needed = free_values(inner);
  splitter.lift(path, needed, [](Value value, const Loops&) { return NestSplitter::is_costly(*value.def()); });
  const NestSplitter::Slice slice = splitter.slice(path, needed);
  Values totals;
  for (const Value sum : inner.results)
    totals.push_back(builder.zeros(sum.type().scalar, {outside.map(outer.count())}));
  const Value length = Value::integer(kRowsInBlock);
  builder.origin = inner.origin;
  for_each(builder, ceiling(builder, outside.map(inner.count()), length), [&](Value block) {
    const Chunk rows = Chunk::cut(builder, outside.map(inner.count()), length, block);
    for_each(builder, outside.map(outer.count()), [&](Value column) {
      NestSplitter::Copier copier(splitter, &slice);
      copier.bind(outer.index(), column);
      copier.replay(path.front());
      copier.copy_effects_too();
      const auto step = [&](Value row, ValueSpan) { return copier.iterate(inner, builder.add(rows.first, row), {}); };
      const Values sums = builder.loop(rows.count, {}, step, {.is_window = true});
      for (std::size_t k = 0; k < sums.size(); ++k) builder.add_to(totals[k], column, sums[k]);
    });
  });
  splitter.drop(inner);
  for (std::size_t k = 0; k < totals.size(); ++k) splitter.supply(inner.results[k], {totals[k], {&outer}});
  builder.remark(inner.origin, "interchanged in blocks with the loop around it, to go along rows");
}

}  // namespace

bool interchange_loops(const Unit& unit) { return split_nests(unit, find_sites, take_out); }

}  // namespace ksc::opt
