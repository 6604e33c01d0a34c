#include "transform/tile.h"

#include <algorithm>

#include "ir/tensors.h"
#include "transform/permute.h"
#include "transform/split.h"

namespace ksc::transform {

using namespace ir;

bool can_tile_sum(const Inst& nest, const Inst& sum) {
  const auto is_own_ref = [&](Value value) { return value.type().is_ref && analysis::is_inside(value, nest); };
  return only_sums(sum) && std::ranges::none_of(sum.results, &Type::is_counted, &Value::type) &&
         std::ranges::none_of(free_values(sum), is_own_ref);
}

void tile_sum(Distribution& from, const Path& path, Value length, const LoopForm& form_of_tile) {
  Builder& builder = from.builder;
  const Inst& sum = *path.back().child;
  const Loops loops = analysis::loops_of(path);
  const Values inputs = free_values(sum);
  from.materialize(path, inputs);
  Statement statement(from, path, inputs);
  std::vector<Distribution::Table> totals;
  for (const Value result : sum.results) totals.push_back(from.zeros(result.type().scalar, loops));

  builder.origin = sum.origin;
  for_each_tile(builder, from.count(sum), length, {}, [&](Range tile, ValueSpan) {
    const auto add_tile = [&](Distribution::Copier& copier) {
      copier.copy_effects_too();
      const Values parts = Pieces(copier, sum).run(tile, {}, form_of_tile);
      Values indices;
      for (const Inst* loop : loops) indices.push_back(statement.map(loop->index()));
      for (std::size_t k = 0; k < parts.size(); ++k) add_at(builder, totals[k].tensor, indices, parts[k]);
    };
    statement.enter(loops, [&] { statement.run(add_tile); });
    return Iteration();
  });
  from.drop(sum);
  for (std::size_t k = 0; k < totals.size(); ++k) from.supply(sum.results[k], totals[k]);
}

}  // namespace ksc::transform
