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

void band_reduction(Distribution& from, const Path& path, Value bands) {
  Builder& builder = from.builder;
  const Inst& reduction = *path.back().child;
  const Loops loops = analysis::loops_of(path);
  const Values inputs = free_values(reduction);
  from.materialize(path, inputs);
  Statement statement(from, path, inputs);
  Values sizes = {bands};
  for (const Inst* loop : loops) sizes.push_back(from.count(*loop));
  Values parts;
  for (const Value result : reduction.results)
    parts.push_back(builder.allocate({result.type().scalar, static_cast<std::uint8_t>(sizes.size())}, sizes));
  const auto indices_in = [loops](Rewriter& copier, Value band) {
    Values indices = {band};
    for (const Inst* loop : loops) indices.push_back(copier.map(loop->index()));
    return indices;
  };

  builder.origin = reduction.origin;
  for_each(builder, bands, [&](Value band) {
    const Value steps = ceiling(builder, builder.sub(from.count(reduction), band), bands);
    const auto reduce_band = [&](Distribution::Copier& copier) {
      copier.copy_effects_too();
      const auto step = [&](Value number, ValueSpan) {
        return copier.iterate(reduction, builder.add(band, builder.mul(number, bands)), {});
      };
      const Values totals = builder.loop(steps, {}, step, {.is_short = true});
      const Values indices = indices_in(copier, band);
      for (std::size_t k = 0; k < totals.size(); ++k)
        builder.store(index_all(builder, parts[k], ValueSpan(indices).first(loops.size())), indices.back(), totals[k]);
    };
    statement.enter(loops, [&] { statement.run(reduce_band); });
  });
  for (Value& part : parts) part = builder.freeze(part);

  from.replace(reduction, [=, &reduction](Rewriter& copier) {
    const auto take_band = [&](Value band, ValueSpan) {
      Iteration iteration{.outputs = reduction.loop->outputs};
      for (const Value part : parts)
        iteration.yields.push_back(index_all(copier.builder, part, indices_in(copier, band)));
      return iteration;
    };
    copier.bind_all(reduction.results, copier.builder.loop(bands, {}, take_band));
  });
}

}  // namespace ksc::transform
