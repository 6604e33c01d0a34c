#include "analysis/masks.h"

#include "analysis/affine.h"
#include "analysis/guards.h"

namespace ksc::analysis {
namespace {

using namespace ir;

constexpr int kLevels = 6;

bool has_hull(Value condition, const Inst& loop, int levels) {
  const Inst* def = def_if(condition, Op::kScalar);
  return def != nullptr && levels > 0 && std::ranges::any_of(def->operands, [&](Value operand) {
           if (operand.type() == kBool) return has_hull(operand, loop, levels - 1);
           return operand.type() == kInt && !def->is(Prim::kEq) && !def->is(Prim::kNe) &&
                  constant_step(affine(operand), loop) != 0;
         });
}

class HullFinder {
 public:
  HullFinder(Rewriter& outside, const Inst& loop, const Inst& nest)
      : outside_(outside),
        builder_(outside.builder),
        loop_(loop),
        nest_(nest),
        all_{Value::integer(0), outside.map(loop.count())} {}

  // An empty one may have its ends the wrong way round.
  Hull find(Value condition, bool truth, int levels) {
    if (!is_inside(condition, nest_)) {
      const Value given = outside_.map(condition);
      return choose(truth ? given : builder_.negate(given), all_, {all_.end, all_.first});
    }
    const Inst* def = def_if(condition, Op::kScalar);
    if (def == nullptr || levels == 0) return all_;
    const auto operand = [&](std::size_t k) {
      return find(def->operands[k], truth != def->is(Prim::kNot), levels - 1);
    };
    if (def->is(Prim::kNot)) return operand(0);
    if (def->is(Prim::kAnd) || def->is(Prim::kOr)) {
      const Hull a = operand(0);
      const Hull b = operand(1);
      return def->is(Prim::kAnd) == truth ? meet(a, b)
                                          : Hull{builder_.min(a.first, b.first), builder_.max(a.end, b.end)};
    }
    Hull hull = all_;
    if (def->operands.front().type() != kInt) return hull;
    for (const Inequality& order : inequalities_of({condition, truth})) hull = meet(hull, solve(order));
    return hull;
  }

 private:
  Hull choose(Value condition, Hull a, Hull b) {
    return {builder_.select(condition, a.first, b.first), builder_.select(condition, a.end, b.end)};
  }
  Hull meet(Hull a, Hull b) { return {builder_.max(a.first, b.first), builder_.min(a.end, b.end)}; }

  bool moves_evenly(const Affine& form) const {
    return is_affine(form, nest_) && std::ranges::all_of(loops_in(form), [&](const Inst* each) {
             return !is_inside(each->index(), nest_) || std::abs(constant_step(form, *each)) == 1;
           });
  }

  Value cannot_wrap(const Affine& form) {
    constexpr std::int64_t kFar = std::int64_t{1} << 60;
    const Value least = emit_end(outside_, form, nest_, End::kLeast);
    return builder_.in_range(builder_.add(least, Value::integer(kFar)), Value::integer(2 * kFar));
  }

  Hull solve(const Inequality& order) {
    const Affine low = affine(order.low);
    const Affine high = affine(order.high);
    const Affine room = high - low - Affine::constant(order.gap);
    const std::int64_t step = constant_step(room, loop_);
    if (!moves_evenly(low) || !moves_evenly(high) || std::abs(step) != 1) return all_;
    const Value most = emit_end(outside_, without(room, loop_), nest_, End::kGreatest);
    const Hull half = step > 0 ? Hull{builder_.sub(Value::integer(0), most), all_.end}
                               : Hull{all_.first, builder_.add(most, Value::integer(1))};
    const Value low_is_exact = cannot_wrap(low);
    return choose(builder_.both(low_is_exact, cannot_wrap(high)), half, all_);
  }

  Rewriter& outside_;
  Builder& builder_;
  const Inst& loop_;
  const Inst& nest_;
  const Hull all_;
};

}  // namespace

bool has_hull(Value condition, const Inst& loop) { return has_hull(condition, loop, kLevels); }

Hull find_hull(Rewriter& outside, Value condition, bool truth, const Inst& loop, const Inst& nest) {
  const Hull hull = HullFinder(outside, loop, nest).find(condition, truth, kLevels);
  const Value first = outside.builder.min(hull.first, outside.map(loop.count()));
  return {first, outside.builder.max(hull.end, first)};
}

}  // namespace ksc::analysis
