// A sum of `delta`s or `deltaVec`s is how the original Knossos says "add this here". All but one step add zeros:
//
//   loop n { j: add_to acc, j, (j == k ? x : 0) }     =>     if 0 <= k < n { add_to acc, k, x }
#include <algorithm>

#include "analysis/dependence.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// What the loop does in a step where `test` is false.
class OtherSteps {
 public:
  OtherSteps(const Inst& loop, Value test) : loop_(loop), test_(test) {}

  bool do_nothing() const {
    return only_sums(loop_) && !has_effect(loop_.body()) &&
           std::ranges::all_of(loop_.output_yields(), [&](Value term) { return is_zero(term, kLevels); });
  }

 private:
  static constexpr int kLevels = 6;

  bool is_zero(Value value, int levels) const {
    const Inst* def = value.def();
    if (def == nullptr || levels == 0) return value == Value::zero(value.type());
    const auto zero = [&](Value part) { return is_zero(part, levels - 1); };
    if (def->is(Prim::kSelect)) return def->operands[0] == test_ && zero(def->operands[2]);
    if (def->is(Prim::kAdd) || def->is(Prim::kSub) || def->is(Prim::kNeg))
      return std::ranges::all_of(def->operands, zero);
    if (def->op == Op::kIf) return def->operands[0] == test_ && zero(def->regions[1].yields[def->position_of(value)]);
    return def->loop && !def->is_sequential() && def->loop->outputs[def->position_of(value)].combine == Combine::kSum &&
           zero(def->body().yields[def->position_of(value)]);
  }

  bool has_effect(const Region& region) const {
    return std::ranges::any_of(region.insts, [&](const Inst* inst) {
      if (inst->op == Op::kIf && inst->operands[0] == test_) return has_effect(inst->regions[1]);
      if (inst->op == Op::kCheck) return is_binding(inst->failure);
      if (!inst->regions.empty())
        return std::ranges::any_of(inst->regions, [&](const Region& inner) { return has_effect(inner); });
      const auto is_outer = [&](Value ref) { return root_of(ref).depth() < loop_.index().depth(); };
      return std::ranges::any_of(written_refs(*inst), is_outer) &&
             (inst->op != Op::kAddTo || !is_zero(inst->operands[2], kLevels));
    });
  }

  const Inst& loop_;
  Value test_;
};

// The index of the one step that does anything, if the loop has such a one.
Value only_step(const Inst& loop) {
  if (!loop.loop) return {};
  for (const Inst* test : loop.body().insts) {
    if (!test->is(Prim::kEq) || std::ranges::count(test->operands, loop.index()) != 1) continue;
    const Value step = test->operands[test->operands[0] == loop.index() ? 1 : 0];
    if (step.depth() < loop.index().depth() && OtherSteps(loop, test->result()).do_nothing())
      return analysis::can_reorder(loop) ? step : Value();
  }
  return {};
}

class Collapser : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    const Value step = only_step(inst);
    if (!step) return copy(inst);
    builder.remark(inst.origin, "cut to the one step that adds anything");
    const Value runs = builder.in_range(map(step), map(inst.count()));
    Values zeros;
    for (const Value result : inst.results) zeros.push_back(Value::zero(result.type()));
    const auto run = [&] {
      Values sums = iterate(inst, map(step), {}).yields;
      // A sum is never a negative zero.
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = builder.add(sums[k], zeros[k]);
      return sums;
    };
    bind_all(inst.results, builder.branch(runs, run, [&] { return zeros; }));
  }
};

}  // namespace

bool collapse_deltas(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, [](const Inst& inst) { return static_cast<bool>(only_step(inst)); })) continue;
    rewrite_function<Collapser>(unit.module, id);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::opt
