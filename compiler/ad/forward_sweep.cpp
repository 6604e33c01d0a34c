#include "ad/forward_sweep.h"

#include <algorithm>
#include <ranges>

#include "ad/activity.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "transform/split.h"

namespace ksc::ad {
namespace {

class ForwardSweep : public ir::Rewriter {
 public:
  ForwardSweep(Builder& target, const Activity& activity, Checkpointing checkpointing, ir::ValueMap<Value>& replaced)
      : Rewriter(target), activity_(activity), checkpointing_(checkpointing), replaced_(replaced) {}

 private:
  void visit_set(const Inst& set) {
    const Values positions = map_all(ir::positions_of(set));
    const Value old = ir::index_all(builder, map(set.operands[0]), positions);
    copy(set);
    const Inst* copied = ir::def_if(map(set.result()), Op::kSet);
    if (copied != nullptr && ir::positions_of(*copied).size() == positions.size()) replaced_[copied->result()] = old;
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kSet && inst.result().type().boxed >> ir::positions_of(inst).size() != 0) return visit_set(inst);
    if (inst.op != Op::kLoop || !inst.is_sequential() || !activity_.touches(inst)) return copy(inst);
    const Values initial = initial_values(inst);
    const Value count = inst.loop->is_conditional ? count_steps(inst, initial) : map(inst.count());
    // A loop that stacks its steps keeps as much as its states anyway.
    const bool is_blocked = checkpointing_ == Checkpointing::kRecompute && ir::only_sums(inst);
    bind_all(inst.results,
             is_blocked ? run_in_blocks(inst, count, initial) : run(inst, Value::integer(0), count, initial));
  }

  Value count_steps(const Inst& loop, Values initial) {
    initial.push_back(Value::integer(0));
    const auto body = [&](Value index, ValueSpan carried) {
      Rewriter plain(builder);
      // What it adds to accumulators is added by the run that follows.
      for (const Value outer : ir::free_values(loop))
        plain.bind(outer, outer.type().is_ref ? Value::zero(outer.type()) : map(outer));
      ir::Iteration iteration = plain.iterate(loop, index, carried.first(loop.carried_count()));
      iteration.next.push_back(builder.add(index, Value::integer(1)));
      return iteration;
    };
    return builder.loop(map(loop.count()), initial, body, form_of(loop)).back();
  }

  Values run(const Inst& loop, Value first, Value count, ValueSpan initial) {
    const auto body = [&](Value step, ValueSpan carried) {
      ir::Iteration iteration = iterate(loop, builder.add(step, first), carried);
      iteration.proceed = {};
      return iteration;
    };
    return builder.loop(count, initial, body, form_of(loop));
  }

  Values run_in_blocks(const Inst& loop, Value count, ValueSpan initial) {
    const Value root =
        builder.scalar(Prim::kToInt, {builder.scalar(Prim::kSqrt, {builder.scalar(Prim::kToFloat, {count})})});
    const auto block = [&](transform::Range tile, ValueSpan carried) {
      const Values results = run(loop, tile.first, tile.count, carried);
      const auto sums = results.begin() + std::ssize(carried);
      return ir::Iteration{{results.begin(), sums}, {sums, results.end()}, loop.loop->outputs};
    };
    return transform::for_each_tile(builder, count, builder.add(root, Value::integer(1)), initial, block,
                                    form_of(loop));
  }

  const Activity& activity_;
  Checkpointing checkpointing_;
  ir::ValueMap<Value>& replaced_;
};

// One pass from the end is enough, as all that a live region yields is taken to be live.
void mark_live(const Region& region, ir::ValueSet& live) {
  const auto is_live = [&](Value value) { return live.contains(value); };
  const auto mark = [&](Value value) { live.insert(value); };
  std::ranges::for_each(region.yields, mark);
  for (const Inst* inst : std::views::reverse(region.insts)) {
    if (inst->op != Op::kCheck && std::ranges::none_of(inst->results, is_live) &&
        std::ranges::none_of(ir::written_roots(*inst), is_live))
      continue;
    std::ranges::for_each(inst->results, mark);
    std::ranges::for_each(ValueSpan(inst->operands).first(inst->operands.size() - (inst->is(Prim::kSurrogate) ? 1 : 0)),
                          mark);
    for (const Region& inner : inst->regions) mark_live(inner, live);
  }
}

}  // namespace

Region copy_forward_sweep(Builder& builder, const Region& body, const Pattern& pattern, Checkpointing checkpointing,
                          ir::ValueMap<Value>& replaced) {
  const Activity activity(body, pattern);
  Region copy{ir::to_values(ValueSpan(builder.params()).first(body.params.size())), {}, {}};
  copy.yields = ForwardSweep(builder, activity, checkpointing, replaced).splice(body, copy.params);
  copy.insts = builder.insts();
  return copy;
}

ir::ValueSet find_dead_primals(const Region& body) {
  if (!ir::contains(body, [](const Inst& inst) { return inst.is(Prim::kSurrogate); })) return {};
  ir::ValueSet live(body.params.begin(), body.params.end());
  mark_live(body, live);
  ir::ValueSet dead;
  ir::walk(body, [&](const Inst& inst) {
    std::ranges::copy_if(inst.results, std::inserter(dead, dead.end()),
                         [&](Value result) { return !live.contains(result); });
  });
  return dead;
}

}  // namespace ksc::ad
