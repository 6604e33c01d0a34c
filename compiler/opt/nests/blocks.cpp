#include "opt/nests/blocks.h"

#include <algorithm>

#include "ir/chunks.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::opt {

using namespace ir;

bool can_move_blocks_out(const Inst& nest, const Inst& inner) {
  const auto is_own_ref = [&](Value value) { return value.type().is_ref && is_inside(value, nest); };
  return only_sums(inner) && std::ranges::none_of(inner.results, &Type::is_counted, &Value::type) &&
         std::ranges::none_of(free_values(inner), is_own_ref);
}

void move_blocks_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path, Value length,
                     const LoopForm& form_of_block) {
  const Inst& inner = *path.back().child;
  const Values needed = free_values(inner);
  splitter.lift(path, needed, [](Value value, const Loops&) { return NestSplitter::is_costly(*value.def()); });
  const NestSplitter::Slice slice = splitter.slice(path, needed);
  Values sizes;
  for (const Inst* loop : loops_of(path)) sizes.push_back(outside.map(loop->count()));
  Values totals;
  for (const Value sum : inner.results) totals.push_back(builder.zeros(sum.type().scalar, sizes));

  const auto add_block = [&](const Chunk& block) {
    NestSplitter::Copier copier(splitter, &slice);
    const auto step = [&](Value offset, ValueSpan) {
      return copier.iterate(inner, builder.add(block.first, offset), {});
    };
    Values indices;
    const auto add_sums = [&] {
      copier.copy_effects_too();
      const Values sums = builder.loop(block.count, {}, step, form_of_block);
      const ValueSpan row = ValueSpan(indices).first(indices.size() - 1);
      for (std::size_t k = 0; k < sums.size(); ++k)
        builder.add_to(index_all(builder, totals[k], row), indices.back(), sums[k]);
    };
    const auto enter = [&](const Inst& loop, const auto& body) {
      for_each(builder, sizes[indices.size()], [&](Value index) {
        indices.push_back(index);
        copier.bind(loop.index(), index);
        body();
      });
    };
    copier.replay(path, enter, add_sums);
  };
  const Value count = outside.map(inner.count());
  builder.origin = inner.origin;
  for_each(builder, ceiling(builder, count, length),
           [&](Value number) { add_block(Chunk::cut(builder, count, length, number)); });
  splitter.drop(inner);
  for (std::size_t k = 0; k < totals.size(); ++k) splitter.supply(inner.results[k], {totals[k], loops_of(path)});
}

}  // namespace ksc::opt
