// The builder hoists what is speculatable. This moves what is not, and so must not run unless the loop does:
//
//   loop n { i: check 0 <= i + k < m; s = heavy(v); ... }     check n <= 0 or 0 <= k < m
//                                                             check n <= 0 or 0 <= n - 1 + k < m
//                                                             s = if 0 < n { heavy(v) }
//                                                             loop n { i: ... }
#include <algorithm>
#include <functional>
#include <unordered_set>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Such a tensor is only a view. Behind the branch that hoisting needs, its elements and sizes would be hidden.
bool is_constant_fill(const Inst& inst) {
  const auto only_repeats = [](const Inst& inner) {
    return inner.op == Op::kLiteral ||
           (inner.is_parallel() && std::ranges::none_of(inner.results, std::not_fn(&Type::is_tensor), &Value::type));
  };
  return inst.loop && !contains(inst, std::not_fn(only_repeats));
}

// What to move out of one loop.
class Plan {
 public:
  Plan(const Inst& loop, const CallGraph& graph) : loop_(loop) {
    if (graph.prints(loop)) return;
    bool is_behind_guard = false;
    for (const Inst* inst : loop.body().insts) {
      const bool can_move = is_speculatable(*inst) || inst->op == Op::kCheck || !is_behind_guard;
      if (can_move && is_invariant(*inst) && !is_constant_fill(*inst)) {
        moved.push_back(inst);
        invariant_.insert(inst->results.begin(), inst->results.end());
      } else if (inst->op == Op::kCheck && holds_between_ends(*inst)) {
        moved.push_back(inst);
        ranged.insert(inst);
      } else {
        is_behind_guard |= is_guard(*inst);
      }
    }
  }

  std::vector<const Inst*> moved;
  std::unordered_set<const Inst*> ranged;  // Checks to make at the first and the last index.

 private:
  bool is_invariant(Value value) const { return value.depth() < loop_.index().depth() || invariant_.contains(value); }

  bool is_invariant(const Inst& inst) const {
    const auto is_ref = [](Value value) { return value.type().is_ref; };
    const Values free = free_values(inst);
    const bool is_address = is_speculatable(inst) || inst.op == Op::kIndex;
    if (!is_address && (std::ranges::any_of(free, is_ref) || std::ranges::any_of(inst.results, is_ref))) return false;
    return std::ranges::all_of(free, [&](Value value) { return is_invariant(value); });
  }

  bool is_affine(Value value) const {
    const analysis::Affine form = analysis::affine(value);
    const auto is_fixed = [&](const analysis::Atom& atom) {
      return is_invariant(atom.value) && (!atom.divisor || is_invariant(atom.divisor));
    };
    return analysis::has_small_step(form, loop_) && analysis::without(form, loop_).all_atoms(is_fixed) &&
           is_arithmetic(value);
  }

  bool is_arithmetic(Value value, int levels = 8) const {
    if (is_invariant(value) || value == loop_.index()) return true;
    const Inst* def = def_if(value, Op::kScalar);
    return def != nullptr && levels > 0 &&
           std::ranges::all_of(def->operands, [&](Value operand) { return is_arithmetic(operand, levels - 1); });
  }

  bool is_interval(Value condition) const {
    if (const Inst* range = def_if(condition, Prim::kInRange))
      return is_affine(range->operands[0]) && is_invariant(range->operands[1]);
    const Inst* either = def_if(condition, Prim::kOr);
    if (either == nullptr) return false;
    const Value a = either->operands[0];
    const Value b = either->operands[1];
    return (is_invariant(a) && is_interval(b)) || (is_invariant(b) && is_interval(a));
  }

  bool holds_between_ends(const Inst& check) const {
    return !loop_.loop->is_conditional && is_interval(check.operands[0]) &&
           std::ranges::all_of(check.operands, [&](Value operand) { return is_arithmetic(operand); });
  }

  const Inst& loop_;
  ValueSet invariant_;
};

class Hoister : public Rewriter {
 public:
  Hoister(Builder& target, const CallGraph& graph, bool moves_loads, bool& changed)
      : Rewriter(target), graph_(graph), moves_loads_(moves_loads), changed_(changed) {
    builder.hoists = true;
  }

 private:
  Value value_at(Value value, const Inst& loop, Value index) {
    if (value == loop.index()) return index;
    const Inst* def = value.def();
    if (value.depth() < loop.index().depth() || hoisted_.contains(def)) return map(value);
    Values operands;
    for (const Value operand : def->operands) operands.push_back(value_at(operand, loop, index));
    return builder.scalar(def->prim, std::move(operands));
  }

  void check_at(const Inst& check, const Inst& loop, Value index, Value is_skipped) {
    Values operands;
    for (const Value operand : check.operands) operands.push_back(value_at(operand, loop, index));
    const Origin outer = std::exchange(builder.origin, check.origin);
    builder.check(builder.either(is_skipped, operands.front()), check.failure, {operands.begin() + 1, operands.end()},
                  check.text);
    builder.origin = outer;
  }

  void move_out(const Inst& inst, const Inst& loop, const Plan& plan, Value is_skipped) {
    if (inst.op != Op::kCheck) {
      rewrite(inst);
    } else {
      check_at(inst, loop, Value::integer(0), is_skipped);
      if (plan.ranged.contains(&inst))
        check_at(inst, loop, builder.sub(map(loop.count()), Value::integer(1)), is_skipped);
    }
    hoisted_.insert(&inst);
    changed_ |= inst.op != Op::kRebox;  // Its user asks for the boxes again.
  }

  bool is_safe_anyway(const Inst& inst) {
    if (inst.op == Op::kCheck || is_speculatable(inst)) return true;
    if (inst.op != Op::kIndex || root_of(inst.operands[0]) != inst.operands[0]) return false;
    return builder.in_range(map(inst.operands[1]), builder.size(map(inst.operands[0]))).is_boolean(true);
  }

  // Moves what needs no branch around it, and gives the rest. A check that stays holds back all that could rely on it.
  std::vector<const Inst*> move_unguarded(const Inst& loop, const Plan& plan) {
    const Value is_skipped = builder.le(map(loop.count()), Value::integer(0));
    std::vector<const Inst*> rest;
    ValueSet unavailable;
    bool is_behind_guard = false;
    for (const Inst* inst : plan.moved) {
      const bool is_ready =
          !reads_any(*inst, unavailable) && (!is_behind_guard || inst->op == Op::kCheck || is_speculatable(*inst));
      if (is_ready && (is_skipped.is_boolean(false) || is_safe_anyway(*inst))) {
        move_out(*inst, loop, plan, is_skipped);
      } else {
        rest.push_back(inst);
        unavailable.insert(inst->results.begin(), inst->results.end());
        is_behind_guard |= is_guard(*inst);
      }
    }
    return rest;
  }

  // Whether it reads one of the values, directly or through index arithmetic that stays in the loop.
  static bool reads_any(const Inst& inst, const ValueSet& values, int levels = 8) {
    return std::ranges::any_of(free_values(inst), [&](Value value) {
      const Inst* def = def_if(value, Op::kScalar);
      const bool is_arithmetic = def != nullptr && value.type() != kFloat && levels > 0;
      return values.contains(value) || (is_arithmetic && !values.empty() && reads_any(*def, values, levels - 1));
    });
  }

  void move_guarded(const Inst& loop, const Plan& plan, const std::vector<const Inst*>& insts) {
    Values results;
    for (const Inst* inst : insts) append(results, inst->results);
    Values unset;
    const auto run = [&] {
      for (const Inst* inst : insts) move_out(*inst, loop, plan, Value::boolean(false));
      const Values values = map_all(results);
      for (const Value value : values) unset.push_back(Value::zero(value.type()));
      return values;
    };
    bind_all(results, builder.branch(builder.is_positive(map(loop.count())), run, [&] { return unset; }));
    // The branch dies with its results, so the loop keeps its own checks until a later round moves them. A row that is
    // only an address is taken again outside the branch, where `exists` can see through it.
    for (const Inst* inst : insts) {
      if (inst->op == Op::kCheck || (inst->op == Op::kIndex && is_speculatable(*inst))) hoisted_.erase(inst);
    }
  }

  void visit(const Inst& inst) override {
    if (hoisted_.contains(&inst)) return;
    if (inst.op != Op::kLoop) return copy(inst);
    const Plan plan(inst, graph_);
    const std::vector<const Inst*> rest = move_unguarded(inst, plan);
    const bool is_heavy = std::ranges::any_of(rest, [&](const Inst* moved) {
      return analysis::estimate_cost(*moved, 2) > 2 || (moves_loads_ && moved->op == Op::kIndex && builder.depth() > 0);
    });
    const bool has_ref = std::ranges::any_of(rest, [](const Inst* moved) {
      return std::ranges::any_of(moved->results, [](Value v) { return v.type().is_ref; });
    });
    if (is_heavy && !has_ref && !builder.is_positive(map(inst.count())).is_boolean(false))
      move_guarded(inst, plan, rest);
    copy(inst);
  }

  const CallGraph& graph_;
  bool moves_loads_;
  bool& changed_;
  std::unordered_set<const Inst*> hoisted_;
};

bool hoist(const Unit& unit, bool moves_loads) {
  bool changed = false;
  rewrite_where<Hoister>(unit, is_loop, unit.graph, moves_loads, changed);
  return changed;
}

}  // namespace

bool hoist_invariants(const Unit& unit) { return hoist(unit, false); }
bool hoist_loads(const Unit& unit) { return hoist(unit, true); }

}  // namespace ksc::opt
