// Along the row of a table, little of a step usually waits for the step before. The rest can have SIMD lanes, if it is
// in loops of its own:
//
//   loop n, s0 { i, s:                     ws = loop.stack n { i: yield exp(a[i]) }
//     w = exp(a[i])                 =>     ss = loop.stack n, s0 { i, s: yield s * ws[i], s }
//     add_to d, i, f(s, w)                 loop n { i: add_to d, i, f(ss[i], ws[i]) }
//     yield s * w }
#include <algorithm>
#include <ranges>

#include "analysis/cost.h"
#include "cpu/passes.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The loop that an instruction goes to. Indices and loads are found again in each.
enum class Stage : std::uint8_t { kEach, kBefore, kRecurrence, kAfter };

class Stages {
 public:
  explicit Stages(const Inst& loop) : loop_(loop) {
    for (const Inst* inst : loop.body().insts) stages_[inst] = earliest_stage(*inst);
    for (const Value next : loop.next()) need_for_recurrence(next);
    for (const Inst* inst : std::views::reverse(loop.body().insts)) {
      if (of(*inst) != Stage::kRecurrence) continue;
      for (const Value value : free_values(*inst)) need_for_recurrence(value);
    }
    for (const Inst* inst : loop.body().insts) {
      for (const Value value : free_values(*inst)) pass_on(value, of(*inst));
    }
    for (const Value next : loop.next()) pass_on(next, Stage::kRecurrence);
    for (const Value yield : loop.output_yields()) pass_on(yield, Stage::kAfter);
  }

  Stage of(const Inst& inst) const { return stages_.at(&inst); }
  // What that stage stores for the later ones.
  Values stored_by(Stage stage) const {
    Values values;
    std::ranges::copy_if(stored_, std::back_inserter(values), [&](Value value) { return of(value) == stage; });
    return values;
  }

  bool pays() const {
    double gain = -tuning.recurrences.stored_value * static_cast<double>(stored_.size());
    for (const auto& [inst, stage] : stages_) {
      if (stage == Stage::kBefore || stage == Stage::kAfter) gain += analysis::estimate_cost(*inst, 1);
    }
    return gain >= tuning.recurrences.least_gain && std::ranges::none_of(stored_, &Type::is_tensor, &Value::type);
  }

 private:
  Stage of(Value value) const {
    if (value.depth() < loop_.index().depth() || value == loop_.index()) return Stage::kEach;
    return value.def() == nullptr ? Stage::kRecurrence : of(*value.def());
  }

  Stage earliest_stage(const Inst& inst) const {
    Stage latest = Stage::kEach;
    for (const Value value : free_values(inst)) latest = std::max(latest, of(value));
    // A version of a tensor does not outlast its step.
    if (latest >= Stage::kRecurrence && (inst.op == Op::kIndex || inst.op == Op::kSet)) return Stage::kRecurrence;
    if (latest >= Stage::kRecurrence || !written_roots(inst).empty()) return Stage::kAfter;
    const bool is_address =
        inst.op == Op::kScalar && inst.result().type() != kFloat && inst.operands[0].type() != kFloat;
    return is_address || inst.op == Op::kIndex || inst.op == Op::kSize ? latest : Stage::kBefore;
  }

  void need_for_recurrence(Value value) {
    if (of(value) == Stage::kAfter) stages_[value.def()] = Stage::kRecurrence;
  }

  void pass_on(Value value, Stage user) {
    if (of(value) != Stage::kEach && of(value) < user && std::ranges::count(stored_, value) == 0)
      stored_.push_back(value);
  }

  const Inst& loop_;
  std::unordered_map<const Inst*, Stage> stages_;
  Values stored_;
};

bool is_plain_fold(const Inst& inst) {
  const auto is_obstacle = [&](const Inst& inner) {
    return &inner != &inst && inner.op != Op::kScalar && inner.op != Op::kIndex && inner.op != Op::kSize &&
           inner.op != Op::kAddTo && inner.op != Op::kIf && inner.op != Op::kSet;
  };
  return inst.op == Op::kLoop && inst.carried_count() > 0 && !inst.loop->is_conditional && inst.combiner() == nullptr &&
         !inst.count().is_constant() && !contains(inst, is_obstacle);
}

class FoldDistributor : public Rewriter {
 public:
  FoldDistributor(Builder& target, bool& changed) : Rewriter(target), changed_(changed) {}

 private:
  // Gives an iteration that stacks what the stage stores.
  Iteration run_stage(const Inst& loop, const Stages& stages, Stage stage, Value index, const ValueMap<Value>& stacks) {
    bind(loop.index(), index);
    for (const Stage earlier : {Stage::kBefore, Stage::kRecurrence}) {
      for (const Value value : earlier < stage ? stages.stored_by(earlier) : Values())
        bind(value, builder.index(stacks.at(value), index));
    }
    for (const Inst* inst : loop.body().insts) {
      if (stages.of(*inst) == stage || stages.of(*inst) == Stage::kEach) rewrite(*inst);
    }
    Iteration iteration;
    for (const Value value : stages.stored_by(stage)) iteration.add(map(value), {});
    return iteration;
  }

  void distribute(const Inst& loop, const Stages& stages) {
    const Value count = map(loop.count());
    ValueMap<Value> stacks;
    const auto keep = [&](Stage stage, ValueSpan results) {
      for (std::size_t k = 0; const Value value : stages.stored_by(stage)) stacks[value] = results[k++];
    };
    keep(Stage::kBefore, builder.loop(count, {}, [&](Value index, ValueSpan) {
      return run_stage(loop, stages, Stage::kBefore, index, stacks);
    }));
    const Values states = builder.loop(
        count, initial_values(loop),
        [&](Value index, ValueSpan carried) {
          bind_all(loop.carried(), carried);
          Iteration iteration = run_stage(loop, stages, Stage::kRecurrence, index, stacks);
          iteration.next = map_all(loop.next());
          return iteration;
        },
        form_of(loop));
    keep(Stage::kRecurrence, ValueSpan(states).subspan(loop.carried_count()));
    bind_all(ValueSpan(loop.results).first(loop.carried_count()), states);
    bind_all(loop.output_results(), builder.loop(count, {}, [&](Value index, ValueSpan) {
      run_stage(loop, stages, Stage::kAfter, index, stacks);
      return Iteration{.yields = map_all(loop.output_yields()), .outputs = loop.loop->outputs};
    }));
    changed_ = true;
  }

  // Then the lanes can go across the batch, where the stores would only add work.
  bool is_alike_across_batch(const Inst& fold) const {
    return batch_ != nullptr && fold.count().depth() < batch_->index().depth();
  }

  // Outside the rows of a table, the stored values would not be short-lived.
  void visit(const Inst& inst) override {
    if (is_in_row_ && is_plain_fold(inst) && !is_alike_across_batch(inst) &&
        std::ranges::none_of(inst.output_yields(), &Type::is_tensor, &Value::type)) {
      if (const Stages stages(inst); stages.pays()) return distribute(inst, stages);
    }
    const bool carries_row = inst.loop && std::ranges::any_of(inst.carried(), &Type::is_tensor, &Value::type);
    const bool outer = std::exchange(is_in_row_, inst.loop ? carries_row : is_in_row_);
    const Inst* outer_batch = std::exchange(batch_, inst.is_parallel() ? &inst : batch_);
    copy(inst);
    batch_ = outer_batch;
    is_in_row_ = outer;
  }

  bool& changed_;
  bool is_in_row_ = false;
  const Inst* batch_ = nullptr;  // The nearest parallel loop around.
};

}  // namespace

bool distribute_folds(const Unit& unit) {
  bool changed = false;
  rewrite_where<FoldDistributor>(unit, is_plain_fold, changed);
  return changed;
}

}  // namespace ksc::cpu
