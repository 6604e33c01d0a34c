#include "codegen/interrupts.h"

#include <algorithm>

#include "ir/walk.h"

namespace ksc::codegen {
namespace {

using namespace ir;

constexpr double kNegligibleCost = 1e6;
constexpr int kDeepestArithmetic = 8;

// A guess, which takes what is subtracted to be positive.
bool is_within_a_size(Value count, int levels = kDeepestArithmetic) {
  if (count.is_constant()) return static_cast<double>(count.as_integer()) <= kNegligibleCost;
  if (levels == 0) return false;
  if (const Inst* loop = loop_of_index(count)) return is_within_a_size(loop->count(), levels - 1);
  const Inst* def = count.def();
  if (def == nullptr) return false;
  const auto is_within = [&](Value operand) { return operand.type() != kInt || is_within_a_size(operand, levels - 1); };
  if (def->is(Prim::kMin)) return std::ranges::any_of(def->operands, is_within);
  if (def->is(Prim::kSub) || def->is(Prim::kDiv)) return is_within(def->operands[0]);
  if (def->is(Prim::kMod)) return is_within(def->operands[1]);
  if (def->is(Prim::kAdd) || def->is(Prim::kMax) || def->is(Prim::kSelect))
    return std::ranges::all_of(def->operands, is_within);
  return def->op == Op::kSize || def->is(Prim::kLanes);
}

bool is_negligible(const Inst& inst) {
  return estimate_cost(inst, 2 * kNegligibleCost) <= kNegligibleCost &&
         !contains(inst, [](const Inst& inner) { return inner.callee || inner.op == Op::kAddProduct; });
}

}  // namespace

bool may_run_long(const Inst& loop) {
  if (is_negligible(loop)) return false;
  const auto stores = [](const Inst* inst) { return inst->op == Op::kStore || inst->op == Op::kStoreLanes; };
  const bool is_innermost =
      std::ranges::all_of(loop.body().insts, [](const Inst* inst) { return is_negligible(*inst); });
  return !is_innermost || loop.loop->is_conditional ||
         !(is_within_a_size(loop.count()) || std::ranges::any_of(loop.body().insts, stores));
}

}  // namespace ksc::codegen
