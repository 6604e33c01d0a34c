// A marked loop becomes two. The first takes its interior, several registers of iterations at a time, and has no mask.
// The second takes what is left at both ends, a register at a time, under one:
//
//   s = loop.sum n { i: yield f(v[i]) }     a = loop.sum n / W { k: yield f(load v, k W) }
//                                           b = loop.sum ceil(rest / W) { k: m = ...; yield m ? f(load v, m, ...) : 0 }
//                                           s = reduce_add a + b
#include "cpu/passes.h"
#include "cpu/vector_body.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "transform/peel.h"

namespace ksc::cpu {
namespace {

using namespace ir;

class Vectorizer : public Rewriter {
 public:
  explicit Vectorizer(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  void visit(const Inst& inst) override {
    if (!inst.is_at(Level::kLanes)) return copy(inst);
    const Interior whole;
    const LaneAnalysis at_ends(inst, whole);
    if (!at_ends.obstacle().empty()) return copy(inst);
    const Interior interior(inst);
    const LaneAnalysis inside(inst, interior);
    const Value count = map(inst.count());
    const Value width = builder.scalar(Prim::kLanes, {});
    const Value step = builder.mul(width, Value::integer(inst.loop->registers));
    const Interior::Range range = interior.range(
        builder, [&](Value value) { return map(value); }, count, width);
    const Value whole_steps = builder.div(builder.sub(range.end, range.first), step);
    const auto main = [&](transform::Range, ValueSpan) {
      return builder.loop(whole_steps, {}, [&](Value k, ValueSpan) {
        const Value first = builder.add(range.first, builder.mul(k, step));
        return copy_in_lanes(builder, *this, inst, inside, {inst.loop->registers, first, Value::boolean(true)});
      });
    };
    // What is left lies on both sides of the interior.
    const auto ends = [&](transform::Range rest, ValueSpan) {
      Value steps = ceiling(builder, rest.count, width);
      // This changes nothing, but shows that its sums are short.
      if (range.first.is_integer(0) && range.end == count)
        steps = builder.min(Value::integer(inst.loop->registers), steps);
      return builder.loop(steps, {}, [&](Value k, ValueSpan) {
        const Value taken = builder.mul(k, width);
        const Value is_before = range.first.is_integer(0) ? Value::boolean(false) : builder.lt(taken, range.first);
        const Value first = builder.add(taken, builder.select(is_before, Value::integer(0), rest.first));
        const Value mask = builder.scalar(Prim::kFirstLanes, {builder.sub(count, first)});
        return copy_in_lanes(builder, *this, inst, at_ends, {1, first, mask});
      });
    };
    const Values totals =
        transform::peel(builder, count, builder.mul(whole_steps, step), {}, inst.loop->outputs, main, ends);

    for (std::size_t k = 0; const Output& output : inst.loop->outputs) {
      const Prim across = output.combine == Combine::kSum   ? Prim::kSumLanes
                          : output.combine == Combine::kMax ? Prim::kMaxLanes
                                                            : Prim::kMinLanes;
      bind(inst.results[k], builder.scalar(across, {totals[k]}));
      ++k;
    }
  }
};

}  // namespace

bool vectorize(const Unit& unit) {
  return rewrite_where<Vectorizer>(unit, [](const Inst& inst) { return inst.is_at(Level::kLanes); });
}

}  // namespace ksc::cpu
