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

namespace ksc::cpu {
namespace {

using namespace ir;

class Vectorizer : public Rewriter {
 public:
  explicit Vectorizer(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  void visit(const Inst& inst) override {
    if (inst.op != Op::kLoop || inst.loop->registers == 0) return copy(inst);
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
    const Values main = builder.loop(whole_steps, {}, [&](Value k, ValueSpan) {
      return copy_in_lanes(
          builder, *this, inst, inside,
          {inst.loop->registers, builder.add(range.first, builder.mul(k, step)), Value::boolean(true)});
    });

    const Value done = builder.mul(whole_steps, step);
    const Values tail = builder.loop(ceiling(builder, builder.sub(count, done), width), {}, [&](Value k, ValueSpan) {
      const Value taken = builder.mul(k, width);
      const Value first = builder.add(
          taken,
          range.first.is_integer(0) ? done : builder.select(builder.lt(taken, range.first), Value::integer(0), done));
      const Value mask = builder.scalar(Prim::kFirstLanes, {builder.sub(count, first)});
      return copy_in_lanes(builder, *this, inst, at_ends, {1, first, mask});
    });

    for (std::size_t k = 0; const Output& output : inst.loop->outputs) {
      const Prim across = output.combine == Combine::kSum   ? Prim::kSumLanes
                          : output.combine == Combine::kMax ? Prim::kMaxLanes
                                                            : Prim::kMinLanes;
      bind(inst.results[k], builder.scalar(across, {builder.scalar(joining(output.combine), {main[k], tail[k]})}));
      ++k;
    }
  }
};

}  // namespace

bool vectorize(const Unit& unit) {
  bool changed = false;
  const auto is_marked = [](const Inst& inst) { return inst.loop && inst.loop->registers > 0; };
  for (const FunctionId id : unit.functions) {
    if (contains(unit.module[id].body, is_marked)) {
      rewrite_function<Vectorizer>(unit.module, id);
      changed = true;
    }
  }
  return changed;
}

}  // namespace ksc::cpu
