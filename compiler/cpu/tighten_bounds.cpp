// Takes a guard out of the loops that sum under it, as in a padded window or a band. It turns on the loop's own index,
// and the loop runs only where it holds; or on none of the loop, and is tested once, outside.
//
//   loop.sum k { d: if 0 <= i + d < n { f(d) } else { 0 } }     =>     loop.sum min(k, n - i) - max(0, -i) { ... }
//
// But the loop that is likely to fill the SIMD lanes must not bound another, or the lanes would part. A guard that
// turns on that loop stays, as a mask, and the sums are permuted so that it is tested outside as many as may be.
#include <algorithm>

#include "analysis/affine.h"
#include "analysis/guards.h"
#include "analysis/variance.h"
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/permute.h"
#include "transform/split.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// The C++ compiler unrolls it, and folds what it can.
bool is_unrolled(const Inst& loop) { return loop.runs_at_most(tuning.products.narrow); }

class Tightener : public Rewriter {
 public:
  Tightener(Builder& target, bool& changed) : Rewriter(target), changed_(changed) { builder.hoists = true; }

 private:
  bool turns_on_lanes(Guard guard) const {
    return lanes_ != nullptr && std::ranges::any_of(guard.test.def()->operands, [&](Value side) {
             return !coefficient(affine(side), *lanes_).terms.empty();
           });
  }

  // One side must step by one and be too small to wrap, and the other be invariant.
  bool bounds(const Inequality& order, const Inst& loop) const {
    const auto moves = [&](Value side) {
      const Affine form = affine(side);
      const std::int64_t step = constant_step(form, loop);
      return (step == 1 || step == -1) && is_invariant(without(form, loop), loop) && builder.facts().is_small(side);
    };
    return (moves(order.low) && !is_inside(order.high, loop)) || (moves(order.high) && !is_inside(order.low, loop));
  }

  // The side's value in the loop's first iteration, brought near enough to the sizes for no difference to wrap.
  Value at_start(Value side, const Inst& loop) {
    constexpr std::int64_t kFar = std::int64_t{1} << 61;
    if (is_inside(side, loop)) return emit(*this, without(affine(side), loop));
    if (builder.facts().is_small(map(side))) return map(side);
    return builder.max(builder.min(map(side), Value::integer(kFar)), Value::integer(-kFar));
  }

  void tighten(const Inst& loop, std::span<const Guard> guards) {
    Value first = Value::integer(0);
    Value end = map(loop.count());
    for (const Guard guard : guards) {
      for (const Inequality& order : inequalities_of(guard)) {
        const Value room =
            builder.sub(builder.sub(at_start(order.high, loop), at_start(order.low, loop)), Value::integer(order.gap));
        if (constant_step(affine(order.high) - affine(order.low), loop) > 0) {
          first = builder.max(first, builder.sub(Value::integer(0), room));
        } else {
          end = builder.min(end, builder.add(room, Value::integer(1)));
        }
      }
      settled_[guard.test] = Value::boolean(guard.truth);
    }
    builder.remark(loop.origin, "cut down to the iterations that add anything");
    first = builder.min(first, Value::integer(kSizeLimit));
    transform::Pieces pieces(*this, loop);
    pieces.finish(pieces.run({first, builder.sub(builder.max(end, first), first)}, {}));
  }

  void test_outside(const Inst& loop, std::span<const Guard> guards) {
    Value holds = Value::boolean(true);
    for (const auto& [test, truth] : guards) holds = builder.both(holds, truth ? map(test) : builder.negate(map(test)));
    Values zeros;
    for (const Value sum : loop.results) zeros.push_back(Value::zero(sum.type()));
    const auto run = [&] { return copy(loop), map_all(loop.results); };
    bind_all(loop.results, builder.branch(holds, run, [&] { return zeros; }));
  }

  // Moves to the front of a perfect nest of sums the one loop that a mask turns on.
  bool try_permuting(const Inst& outermost) {
    Loops order = transform::nested_sums(outermost);
    if (order.size() < 2) return false;
    const Variance variance(outermost);
    const auto has_mask = [&](const Inst* loop) {
      return std::ranges::any_of(find_guards(*loop), [&](Guard guard) {
        return turns_on_lanes(guard) && variance.varying_loops({&guard.test, 1}, order) == Loops{loop};
      });
    };
    const auto masked = std::ranges::find_if(order, has_mask);
    if (masked == order.end() || masked == order.begin() || std::ranges::count_if(order, has_mask) > 1) return false;
    if (std::all_of(order.begin(), masked, [](const Inst* loop) { return is_unrolled(*loop); })) return false;
    std::rotate(order.begin(), masked, masked + 1);
    transform::permute_nest(*this, transform::nested_sums(outermost), order);
    return true;
  }

  bool try_guards(const Inst& loop) {
    std::vector<Guard> invariant;
    std::vector<Guard> bounding;
    for (const Guard guard : is_unrolled(loop) ? std::vector<Guard>() : find_guards(loop)) {
      const std::vector<Inequality> orders = inequalities_of(guard);
      const auto is_bound = [&](const Inequality& order) { return bounds(order, loop); };
      if (!is_inside(guard.test, loop)) {
        if (!map(guard.test).is_constant()) invariant.push_back(guard);
      } else if (!orders.empty() && std::ranges::all_of(orders, is_bound) && !turns_on_lanes(guard)) {
        bounding.push_back(guard);
      }
    }
    if (!invariant.empty()) return test_outside(loop, invariant), true;
    return !bounding.empty() && (tighten(loop, bounding), true);
  }

  void visit(const Inst& inst) override {
    if (const Value known = inst.op == Op::kScalar ? lookup(settled_, inst.result()) : Value())
      return bind(inst.result(), known);
    if (!inst.loop) return copy(inst);
    if (!inst.results.empty() && only_sums(inst) && (try_permuting(inst) || try_guards(inst)))
      return void(changed_ = true);
    const bool may_fill_lanes = !inst.is_sequential() && !(only_sums(inst) && !inst.results.empty());
    const Inst* outer = std::exchange(lanes_, !may_fill_lanes ? lanes_ : inst.loop->is_short ? nullptr : &inst);
    copy(inst);
    lanes_ = outer;
  }

  bool& changed_;
  const Inst* lanes_ = nullptr;  // The innermost loop around that makes elements, unless it is short.
  ValueMap<Value> settled_;
};

}  // namespace

bool tighten_bounds(const Unit& unit) {
  bool changed = false;
  rewrite_where<Tightener>(
      unit, [](const Inst& inst) { return !find_guards(inst).empty(); }, changed);
  return changed;
}

}  // namespace ksc::cpu
