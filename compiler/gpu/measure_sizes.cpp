//   loop n { i:                     most = loop.max n { i: yield size(i) }
//     t = allocate size(i)    =>    loop n { i:
//     ... }                           t = allocate min(size(i), most)
//                                     ... }
// The host waits for `most`, which bounds the temporary.
#include <algorithm>

#include "analysis/nest.h"
#include "analysis/ranges.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;

bool is_allocation(const Inst& inst) {
  return inst.op == Op::kAllocate || inst.op == Op::kZeros || inst.op == Op::kMutable;
}

// The sizes in the loop that nothing outside it bounds. None if the way to one leads through an open-ended loop.
Values find_unbounded(const Inst& loop) {
  Values sizes;
  bool is_measurable = true;
  analysis::for_each_statement(loop, [&](const analysis::Path& path) {
    const Inst* inst = path.back().child;
    for (const Value size : inst != nullptr && is_allocation(*inst) ? inst->operands : Values()) {
      if (analysis::bound_count(size, loop.index().depth() - 1)) continue;
      if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
      is_measurable &= std::ranges::all_of(path, [](const analysis::Enclosure& around) {
        return around.is_loop() ? !around.owner->loop->is_conditional : around.owner->op == Op::kIf;
      });
    }
  });
  return is_measurable ? sizes : Values();
}

// Copies a loop without its effects, and only as far as its last such allocation, for the greatest of each size.
class Measurer : public Rewriter {
 public:
  Measurer(Rewriter& outside, const Inst& loop, const Values& sizes)
      : Rewriter(outside.builder), outside_(outside), loop_(loop), sizes_(sizes) {}

  Values measure(const Inst& inst) {
    if (inst.op == Op::kIf) {
      return builder.branch(
          map(inst.operands[0]), [&] { return measure(inst.regions[0], false); },
          [&] { return measure(inst.regions[1], false); });
    }
    const auto body = [&](Value index, ValueSpan state) {
      bind(inst.index(), index);
      bind_all(inst.carried(), state);
      Iteration iteration;
      for (const Value most : measure(inst.body(), inst.is_sequential())) iteration.add(most, {Combine::kMax, {}});
      iteration.next = map_all(inst.next());
      return iteration;
    };
    const Values results = builder.loop(map(inst.count()), initial_values(inst), body);
    return to_values(ValueSpan(results).last(sizes_.size()));
  }

  Value map(Value old) override {
    if (analysis::is_inside(old, loop_)) return Rewriter::map(old);
    return old.type().is_ref ? Value::zero(old.type()) : outside_.map(old);
  }

 private:
  bool allocates(const Inst& root) const {
    return contains(root, [&](const Inst& inst) {
      return is_allocation(inst) && std::ranges::find_first_of(inst.operands, sizes_) != inst.operands.end();
    });
  }

  Values measure(const Region& region, bool needs_yields) {
    Values most(sizes_.size(), Value::integer(0));
    auto end = region.insts.end();
    while (!needs_yields && end != region.insts.begin() && !allocates(*end[-1])) --end;
    for (const Inst* inst : std::ranges::subrange(region.insts.begin(), end)) {
      const Values inner = !inst->regions.empty() && allocates(*inst) ? measure(*inst) : Values();
      for (std::size_t k = 0; k < most.size(); ++k) {
        if (!inner.empty()) most[k] = builder.max(most[k], inner[k]);
        if (is_allocation(*inst) && std::ranges::count(inst->operands, sizes_[k]) > 0)
          most[k] = builder.max(most[k], map(sizes_[k]));
      }
      rewrite(*inst);
    }
    return most;
  }

  Rewriter& outside_;
  const Inst& loop_;
  const Values& sizes_;
};

bool needs_measuring(const Inst& inst) { return inst.is_parallel() && !find_unbounded(inst).empty(); }

class SizeBounder : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    if (is_allocation(inst) && is_in_parallel_loop_) return allocate(inst);
    // One with products will be a loop of the host around kernels.
    if (is_in_parallel_loop_ || !inst.is_parallel() || contains_op(inst, Op::kContract)) return copy(inst);
    const Values sizes = find_obstacle_of_kind(inst, builder.module()).empty() ? find_unbounded(inst) : Values();
    const Values most = sizes.empty() ? Values() : Measurer(*this, inst, sizes).measure(inst);
    for (std::size_t k = 0; k < sizes.size(); ++k) bounds_[sizes[k]] = builder.max(most[k], Value::integer(0));
    if (!sizes.empty()) builder.remark(inst.origin, "the host waits for the size of its largest temporary");
    is_in_parallel_loop_ = true;
    copy(inst);
    is_in_parallel_loop_ = false;
  }

  void allocate(const Inst& inst) {
    Values sizes;
    for (const Value size : inst.operands)
      sizes.push_back(bounds_.contains(size) ? builder.min(map(size), bounds_.at(size)) : map(size));
    const Type type = inst.result().type();
    bind(inst.result(),
         inst.op == Op::kZeros ? builder.zeros(type.scalar, sizes) : builder.allocate(type, sizes, inst.op));
  }

  ValueMap<Value> bounds_;
  bool is_in_parallel_loop_ = false;
};

}  // namespace

bool measure_sizes(const Unit& unit) { return rewrite_where<SizeBounder>(unit, needs_measuring); }

}  // namespace ksc::gpu
