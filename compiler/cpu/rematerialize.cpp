// A loop that reduces cannot be fused into the loops that need its total, so it leaves them a tensor. But an element
// that takes a load and a few operations is quicker to find again than to store:
//
//   d, s = loop.stack.sum n { i: x = v[i] - m; yield x, exp(x) }         s = loop.sum n { i: yield exp(v[i] - m) }
//   loop.stack n { i: yield d[i] - log(s) }                         =>   loop.stack n { i: yield v[i] - m - log(s) }
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/speculation.h"
#include "analysis/updates.h"
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/fuse.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

bool reads_what_reduction_stacked(const Inst& inst) {
  return inst.op == Op::kIndex && inst.result().type() == kFloat && stacked_yield(inst.operands[0]) &&
         !std::ranges::all_of(inst.operands[0].def()->results, &Type::is_tensor, &Value::type);
}

class Rematerializer : public Rewriter {
 public:
  Rematerializer(Builder& target, const Function& function)
      : Rewriter(target), users_(find_users(function)), updates_(function.body) {}

 private:
  // Takes the cost of finding the value out of the budget. It may load only along a row from outside the loop.
  static bool is_affordable(Value value, const Inst& loop, double& budget, ValueSet& counted) {
    if (!is_inside(value, loop)) return true;
    const Inst* def = value.def();
    if (def == nullptr || def->loop) return false;
    if (!counted.insert(value).second) return true;
    if ((budget -= def->op == Op::kIf ? 1 : estimate_cost(*def, 1)) < 0) return false;
    if (def->op == Op::kIndex) return def->operands[1] == loop.index() && !is_inside(def->operands[0], loop);
    return (def->op == Op::kScalar || def->op == Op::kIf) &&
           std::ranges::all_of(ingredients_of(value),
                               [&](Value part) { return is_affordable(part, loop, budget, counted); });
  }

  // Unless all its readers find it again, and only once each, the tensor is better off stored.
  bool can_go(Value stack) const {
    const Inst& loop = *stack.def();
    const auto reads_once = [&](const Inst* user) {
      return user != nullptr && user->op == Op::kIndex && user->result().depth() <= stack.depth() + 1;
    };
    const auto is_version = [&](Value value) { return updates_.may_be_overwritten(value); };
    return can_reorder(loop) && written_roots(loop).empty() && !contains_op(loop, Op::kCheck) &&
           std::ranges::all_of(users_.at(stack), reads_once) && std::ranges::none_of(free_values(loop), is_version);
  }

  // The copy is judged, as it may itself have come to compute what it used to load.
  void visit(const Inst& inst) override {
    if (!reads_what_reduction_stacked(inst) || !can_go(inst.operands[0])) return copy(inst);
    const Value stack = map(inst.operands[0]);
    double budget = tuning.costs.stored_element;
    ValueSet counted;
    if (!stacked_yield(stack) || !is_affordable(stacked_yield(stack), *stack.def(), budget, counted)) return copy(inst);
    bind(inst.result(), transform::inline_row(builder, stack, map(inst.operands[1])));
  }

  const Users users_;
  const Updates updates_;
};

}  // namespace

bool rematerialize(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, reads_what_reduction_stacked)) continue;
    rewrite_function<Rematerializer>(unit.module, id, unit.module[id]);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::cpu
