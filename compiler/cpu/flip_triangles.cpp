// The pairs after i are counted from i, so the same step is another j for each i. Counted from the far end it is the
// same j, which lanes over i can share:
//
//   loop n { i: loop n - i - 1 { t:     =>     loop n { i: loop n - i - 1 { t:
//     ... v[i + 1 + t] } }                       ... v[n - 1 - t] } }
#include <algorithm>

#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The sums of the loop's index with that of an outer loop which shortens it.
Values shifted_indices(const Inst& loop) {
  const auto is_ordered = [](const Inst& inst) {
    return inst.op == Op::kPrint || inst.op == Op::kCheck || inst.callee || inst.op == Op::kExternal;
  };
  if (!loop.loop || loop.is_sequential() ||
      std::ranges::count(loop.loop->outputs, Combine::kStack, &Output::combine) > 0)
    return {};
  Values sums;
  for (const auto& [outer, factor] : Linear::of(loop.count()).terms) {
    if (factor != -1 || loop_of_index(outer) == nullptr) continue;
    for (const Inst* inst : loop.body().insts) {
      const Linear form = inst->is(Prim::kAdd) && inst->result().type() == kInt ? Linear::of(inst->result()) : Linear();
      if (form.factor(outer) == 1 && form.factor(loop.index()) == 1) sums.push_back(inst->result());
    }
  }
  return sums.empty() || contains(loop, is_ordered) ? Values() : sums;
}

class Flipper : public Rewriter {
 public:
  explicit Flipper(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  void visit(const Inst& inst) override {
    if (const auto found = inst.op == Op::kScalar ? flipped_.find(inst.result()) : flipped_.end();
        found != flipped_.end()) {
      const auto& [form, step] = found->second;
      return bind(inst.result(), builder.sub(emit_linear(builder, form, [&](Value atom) { return map(atom); }), step));
    }
    const Values sums = shifted_indices(inst);
    if (sums.empty()) return copy(inst);
    const Value count = map(inst.count());
    const Linear last = Linear::of(inst.count()) + -1;
    bind_all(inst.results, builder.loop(count, {}, [&](Value step, ValueSpan) {
      for (const Value sum : sums) flipped_[sum] = {Linear::of(sum) - Linear::atom(inst.index()) + last, step};
      return iterate(inst, builder.sub(builder.sub(count, Value::integer(1)), step), {});
    }));
  }

  ValueMap<std::pair<Linear, Value>> flipped_;  // Each is the form less the new index.
};

}  // namespace

bool flip_triangles(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, [](const Inst& inst) { return !shifted_indices(inst).empty(); })) continue;
    rewrite_function<Flipper>(unit.module, id);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::cpu
