#include "transform/unroll_and_jam.h"

#include <deque>

#include "analysis/variance.h"
#include "ir/walk.h"
#include "transform/peel.h"

namespace ksc::transform {
namespace {

using namespace ir;

// Copies a body for several iterations in step.
class Jammer {
 public:
  Jammer(Rewriter& outside, const Inst& loop, int factor) : builder_(outside.builder), loop_(loop), variance_(loop) {
    const Values free = free_values(loop);
    while (std::ssize(copies_) < factor) copies_.emplace_back(builder_).bind_all(free, outside.map_all(free));
  }

  Iteration run(Value first) {
    for (std::int64_t k = 0; Rewriter & copy : copies_)
      copy.bind(loop_.index(), builder_.add(first, Value::integer(k++)));
    jam(loop_.body());
    Iteration iteration{{}, copies_.front().map_all(loop_.output_yields()), loop_.loop->outputs};
    for (std::size_t other = 1; other < copies_.size(); ++other) {
      for (std::size_t k = 0; Value & total : iteration.yields) {
        total = builder_.scalar(prim_of(iteration.outputs[k].combine),
                                {total, copies_[other].map(loop_.output_yields()[k])});
        ++k;
      }
    }
    return iteration;
  }

 private:
  // Each copy's values, one copy after the other.
  Values gather(ValueSpan old) {
    Values all;
    for (Rewriter& copy : copies_) append(all, copy.map_all(old));
    return all;
  }
  void deal(ValueSpan old, ValueSpan all) {
    for (std::size_t k = 0; Rewriter & copy : copies_) copy.bind_all(old, all.subspan(old.size() * k++));
  }

  void jam(const Region& region) {
    for (const Inst* inst : region.insts) {
      const bool carries_tensors = inst->loop && std::ranges::any_of(inst->carried(), &Type::is_tensor, &Value::type);
      if (inst->loop && !inst->loop->is_conditional && !carries_tensors && !variance_.varies(inst->count(), loop_)) {
        jam_loop(*inst);
        continue;
      }
      for (Rewriter& copy : copies_) copy.rewrite(*inst);
    }
  }

  void jam_loop(const Inst& inner) {
    const auto body = [&](Value index, ValueSpan carried) {
      for (Rewriter& copy : copies_) copy.bind(inner.index(), index);
      deal(inner.carried(), carried);
      jam(inner.body());
      Iteration iteration{gather(inner.next()), gather(inner.output_yields())};
      for (std::size_t k = 0; k < iteration.yields.size(); ++k)
        iteration.outputs.push_back(inner.loop->outputs[k % inner.loop->outputs.size()]);
      return iteration;
    };
    const Origin outer = std::exchange(builder_.origin, inner.origin);
    const Values initial = gather(inner.initial());
    const Values results = builder_.loop(copies_.front().map(inner.count()), initial, body, Rewriter::form_of(inner));
    deal(ValueSpan(inner.results).first(inner.carried_count()), results);
    deal(inner.output_results(), ValueSpan(results).subspan(initial.size()));
    builder_.origin = outer;
  }

  Builder& builder_;
  const Inst& loop_;
  const analysis::Variance variance_;
  std::deque<Rewriter> copies_;
};

}  // namespace

void unroll_and_jam(Rewriter& rewriter, const Inst& loop, int factor) {
  Builder& builder = rewriter.builder;
  Pieces pieces(rewriter, loop);
  const Value width = Value::integer(factor);
  const Value groups = builder.div(builder.max(pieces.count(), Value::integer(0)), width);
  const auto start_of = [&](Value group) { return builder.scalar(Prim::kTileStart, {group, width}); };
  peel(rewriter, pieces, start_of(groups), [&](Range, ValueSpan) {
    return builder.loop(groups, {},
                        [&](Value group, ValueSpan) { return Jammer(rewriter, loop, factor).run(start_of(group)); });
  });
}

}  // namespace ksc::transform
