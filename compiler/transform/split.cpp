#include "transform/split.h"

#include "ir/tensors.h"

namespace ksc::transform {

using namespace ir;

Range cut(Builder& builder, Value whole_count, Value length, Value number) {
  const Value first = builder.scalar(Prim::kTileStart, {number, length});
  return {first, builder.min(length, builder.sub(whole_count, first))};
}

Values for_each_tile(Builder& builder, Value count, Value length, ValueSpan initial,
                     const std::function<Iteration(Range, ValueSpan)>& body, const LoopForm& form) {
  return builder.loop(
      ceiling(builder, count, length), initial,
      [&](Value number, ValueSpan state) { return body(cut(builder, count, length, number), state); }, form);
}

Pieces::Pieces(Rewriter& rewriter, const Inst& loop)
    : rewriter_(rewriter), loop_(loop), count_(rewriter.map(loop.count())), initial_(rewriter.initial_values(loop)) {
  for (const Output& output : loop.loop->outputs) {
    Values sizes = {count_};
    append(sizes, rewriter.map_all(output.row_sizes));
    const Type type = loop.output_results()[refs_.size()].type();
    refs_.push_back(output.combine == Combine::kStack ? rewriter.builder.allocate(type, std::move(sizes)) : Value());
    if (!refs_.back()) totals_.push_back(output);
  }
}

Iteration Pieces::iterate(Value index, ValueSpan state) {
  Iteration iteration = rewriter_.iterate(loop_, index, state);
  const Values yields = std::exchange(iteration.yields, {});
  iteration.outputs = totals_;
  for (std::size_t k = 0; k < refs_.size(); ++k)
    refs_[k] ? store_row(rewriter_.builder, refs_[k], index, yields[k]) : iteration.yields.push_back(yields[k]);
  return iteration;
}

Values Pieces::run(Range range, ValueSpan state, LoopForm form) {
  Builder& builder = rewriter_.builder;
  const auto step = [&](Value offset, ValueSpan carried) { return iterate(builder.add(range.first, offset), carried); };
  return builder.loop(range.count, state, step, std::move(form));
}

Iteration Pieces::pass_on(ValueSpan results) const {
  return {to_values(results.first(initial_.size())), to_values(results.last(totals_.size())), totals_};
}

void Pieces::finish(ValueSpan results) {
  auto next = results.begin();
  for (std::size_t k = 0; k < loop_.results.size(); ++k) {
    const Value ref = k < initial_.size() ? Value() : refs_[k - initial_.size()];
    rewriter_.bind(loop_.results[k], ref ? rewriter_.builder.freeze(ref) : *next++);
  }
}

Iteration include(Rewriter& rewriter, const Inst& loop, ValueSpan state, ValueSpan results) {
  if (loop.combiner() == nullptr) return {{}, to_values(results), loop.loop->outputs};
  Values pair = to_values(state);
  append(pair, results);
  return {rewriter.splice(*loop.combiner(), pair)};
}

void split(Rewriter& rewriter, const Inst& loop, Value length) {
  Pieces pieces(rewriter, loop);
  pieces.finish(for_each_tile(rewriter.builder, pieces.count(), length, pieces.initial(),
                              [&](Range tile, ValueSpan state) { return pieces.pass_on(pieces.run(tile, state)); }));
}

}  // namespace ksc::transform
