// A thread for each column would leave most of a device idle, and a team for each would read far apart.
#include <algorithm>

#include "analysis/ranges.h"
#include "gpu/loops.h"
#include "gpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"
#include "transform/tile.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

bool is_plain_reduction(const Inst& loop) {
  const auto is_bulky = [](const Inst& inst) { return inst.op == Op::kCheck || has(inst.op, kWrites); };
  return loop.is_parallel() && !loop.has_output(Combine::kStack) &&
         std::ranges::none_of(loop.results, &Type::is_counted, &Value::type) && !contains(loop, is_bulky) &&
         !has_long_loops(loop.body());
}

Value count_bands(transform::Distribution& from, const Path& path) {
  Builder& builder = from.builder;
  const Value one = Value::integer(1);
  const Value rows = from.count(*path.back().child);
  Value columns = one;
  for (const Inst* loop : loops_of(path)) columns = builder.mul(columns, from.count(*loop));
  const Value enough = ceiling(builder, Value::integer(tuning.kernels.threads_for_bands), builder.max(columns, one));
  const Value fewest = ceiling(builder, rows, Value::integer(tuning.kernels.longest_band));
  const Value most = ceiling(builder, rows, Value::integer(tuning.kernels.shortest_band));
  const Value bands = builder.max(builder.min(builder.max(enough, fewest), most), one);
  // With a multiple of this many, each step of a warp starts at the start of a sector.
  const Value eight = Value::integer(8);
  const Value nearest = builder.mul(builder.div(builder.add(bands, Value::integer(4)), eight), eight);
  return builder.select(builder.is_positive(nearest), nearest, bands);
}

transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  for_each_statement(analyses.function, [&](const Path& whole) {
    Path path(std::ranges::find_if(whole, &Enclosure::is_loop), whole.end());
    const Inst* reduction = whole.back().child;
    if (path.empty() || reduction == nullptr || !std::ranges::all_of(path, &Enclosure::is_parallel) ||
        !is_plain_reduction(*reduction) || constant_bound(reduction->count()) <= tuning.kernels.shortest_band ||
        !goes_down_columns(*path.back().owner, *reduction, analyses.variance()))
      return;
    Path to_yields = path;
    to_yields.push_back({reduction, &reduction->body(), nullptr});
    if (!analyses.is_permutable(to_yields)) return;
    plan[path.front().owner].emplace_back([path](transform::Distribution& from) {
      transform::band_reduction(from, path, count_bands(from, path));
      from.builder.remark(path.back().child->origin, "cut into bands of rows, so that threads go across the columns");
    });
  });
  return plan;
}

}  // namespace

bool band_columns(const Unit& unit) { return transform::distribute(unit, plan); }

}  // namespace ksc::gpu
