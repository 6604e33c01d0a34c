#include "opt/nests/triangles.h"

#include <algorithm>

#include "ir/linear.h"
#include "ir/walk.h"

namespace ksc::opt {
namespace {

using namespace ir;

constexpr int kDeepestOperand = 6;

bool is_triangle(Value condition, bool truth, Value first, Value second, const Inst& nest) {
  const Inst* def = def_if(condition, Op::kScalar);
  if (def == nullptr || !is_inside(condition, nest)) return false;
  const Value a = def->operands.front();
  const Value b = def->operands.back();
  if (def->is(Prim::kNot)) return is_triangle(a, !truth, first, second, nest);
  if (def->is(truth ? Prim::kOr : Prim::kAnd))
    return is_inside(a, nest) != is_inside(b, nest) &&
           is_triangle(is_inside(a, nest) ? a : b, truth, first, second, nest);
  if ((!def->is(Prim::kLt) && !def->is(Prim::kLe)) || a.type() != kInt) return false;
  const Linear gap = Linear::of(a) - Linear::of(b);
  const auto is_known = [&](const auto& term) {
    return term.first == first || term.first == second || !is_inside(term.first, nest);
  };
  return wrapping_mul(gap.factor(first), gap.factor(second)) == -1 && std::ranges::all_of(gap.terms, is_known);
}

bool can_be_read_in_vain(Value value, int depth, int levels) {
  const Inst* def = value.def();
  if (def == nullptr || value.depth() <= depth) return true;
  const bool is_load =
      def->op == Op::kIndex && value.type().scalar == Scalar::kFloat && def->operands[0].type().is_dense();
  return levels > 0 && (is_load || def->op == Op::kScalar) && std::ranges::all_of(def->operands, [&](Value operand) {
           return can_be_read_in_vain(operand, depth, levels - 1);
         });
}

}  // namespace

bool is_triangle(const Level& branch, const Inst& first, const Inst& second, const Inst& nest) {
  return is_triangle(branch.owner->operands[0], branch.is_then(), first.index(), second.index(), nest);
}

bool can_be_read_in_vain(Value value, int depth) { return can_be_read_in_vain(value, depth, kDeepestOperand); }

}  // namespace ksc::opt
