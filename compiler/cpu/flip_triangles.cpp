// The pairs after i are counted from i, so the same step is another j for each i. Counted from the far end it is the
// same j, which lanes over i can share:
//
//   loop n { i: loop n - i - 1 { t:     =>     loop n { i: loop n - i - 1 { t:
//     ... v[i + 1 + t] } }                       ... v[n - 1 - t] } }

#include "analysis/affine.h"
#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// The sums of the loop's index with that of an outer loop which shortens it.
Values shifted_indices(const Inst& loop) {
  const auto is_ordered = [](const Inst& inst) { return inst.op == Op::kCheck || has(inst.op, kOpaque); };
  if (!loop.is_parallel() || loop.has_output(Combine::kStack)) return {};
  Values sums;
  const Affine count = affine(loop.count());
  for (const Inst* outer : loops_in(count)) {
    if (constant_step(count, *outer) != -1) continue;
    for (const Inst* inst : loop.body().insts) {
      const Affine form = inst->is(Prim::kAdd) && inst->result().type() == kInt ? affine(inst->result()) : Affine();
      if (constant_step(form, *outer) == 1 && constant_step(form, loop) == 1) sums.push_back(inst->result());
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
      return bind(inst.result(), builder.sub(emit(*this, form), step));
    }
    const Values sums = shifted_indices(inst);
    if (sums.empty()) return copy(inst);
    const Value count = map(inst.count());
    const Affine last = affine(inst.count()) - Affine::constant(1);
    bind_all(inst.results, builder.loop(count, {}, [&](Value step, ValueSpan) {
      for (const Value sum : sums) flipped_[sum] = {without(affine(sum), inst) + last, step};
      return iterate(inst, builder.sub(builder.sub(count, Value::integer(1)), step), {});
    }));
  }

  ValueMap<std::pair<Affine, Value>> flipped_;  // Each is the form less the new index.
};

}  // namespace

bool flip_triangles(const Unit& unit) {
  return rewrite_where<Flipper>(unit, [](const Inst& inst) { return !shifted_indices(inst).empty(); });
}

}  // namespace ksc::cpu
