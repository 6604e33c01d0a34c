// A loop that reduces cannot be fused into the loops that need its total, so it leaves them a tensor. But an element
// that takes a load and a few operations is quicker to find again than to store:
//
//   d, s = loop.stack.sum n { i: x = v[i] - m; yield x, exp(x) }         s = loop.sum n { i: yield exp(v[i] - m) }
//   loop.stack n { i: yield d[i] - log(s) }                         =>   loop.stack n { i: yield v[i] - m - log(s) }
//
// In a row that outgrows the cache, even an exponential is. So a small loop over rows gets a second body for those.
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/guards.h"
#include "analysis/ranges.h"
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

  static bool is_affordable(Value stack, double budget) {
    ValueSet counted;
    return stacked_yield(stack) && is_affordable(stacked_yield(stack), *stack.def(), budget, counted);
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

  // The length of a row that only a long one would not store, if the outermost loop is worth two bodies.
  Value find_length(const Inst& rows) const {
    if (!rows.loop || builder.depth() > 0 || !can_reorder(rows) || loop_depth(rows.body()) != 1 ||
        estimate_cost(rows.body(), 1) > tuning.lanes.largest_peeled_body)
      return {};
    for (const Inst* inst : rows.body().insts) {
      if (!inst->loop || is_inside(inst->count(), rows) || constant_bound(inst->count()) <= tuning.nests.cached_row ||
          std::ranges::all_of(inst->results, &Type::is_tensor, &Value::type))
        continue;
      const auto turns_on_length = [&](Value result) {
        return is_affordable(result, tuning.costs.spilled_element) &&
               !is_affordable(result, tuning.costs.stored_element) && users_.contains(result) && can_go(result);
      };
      if (std::ranges::any_of(inst->results, turns_on_length)) return inst->count();
    }
    return {};
  }

  void copy_both_ways(const Inst& rows, Value length) {
    const auto with = [&](double budget) {
      return [&, budget] { return budget_ = budget, copy(rows), map_all(rows.results); };
    };
    const Value is_long = builder.lt(Value::integer(tuning.nests.cached_row), map(length));
    bind_all(rows.results,
             builder.branch(is_long, with(tuning.costs.spilled_element), with(tuning.costs.stored_element)));
  }

  // The copy is judged, as it may itself have come to compute what it used to load.
  void visit(const Inst& inst) override {
    if (const Value length = find_length(inst)) return copy_both_ways(inst, length);
    if (!reads_what_reduction_stacked(inst) || !can_go(inst.operands[0])) return copy(inst);
    const Value stack = map(inst.operands[0]);
    if (!is_affordable(stack, budget_)) return copy(inst);
    bind(inst.result(), transform::inline_row(builder, stack, map(inst.operands[1])));
  }

  const Users users_;
  const Updates updates_;
  double budget_ = tuning.costs.stored_element;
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
