// A team shares out one loop. So a nest that treats every element of its matrices alike becomes one, which the later
// passes take as they do a row:
//
//   loop n { i: loop m { j:                       x = segment a, 0, 0, n m; y = segment b, 0, 0, n m
//     store b[i], j, f(a[i][j]) } }      =>       loop n m { k: store y, k, f(x[k]) }
#include <algorithm>

#include "analysis/access.h"
#include "gpu/loops.h"
#include "gpu/passes.h"
#include "ir/walk.h"
#include "transform/permute.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// The accesses whose positions are just the nest's indices. Empty if anything else depends on those.
std::vector<Touch> find_own_elements(const Loops& nest) {
  const Inst& outermost = *nest.front();
  std::vector<Touch> own = find_touches(outermost);
  std::erase_if(own, [&](const Touch& touch) {
    return !touches_element(*touch.inst) || is_inside(touch.tensor, outermost) || touch.tensor.is_constant() ||
           !touch.tensor.type().is_dense() || !std::ranges::equal(touch.positions, nest, {}, {}, &Inst::index);
  });
  ValueSet lost;
  std::unordered_set<const Inst*> replaced;
  for (const Inst* loop : nest) lost.insert(loop->index());
  for (const Touch& touch : own) {
    replaced.insert(touch.inst);
    for (Value row = touch.inst->operands[0]; row != touch.tensor; row = row.def()->operands[0]) {
      if (row.def()->op != Op::kIndex) return {};
      lost.insert(row), replaced.insert(row.def());
    }
  }
  const auto is_lost = [&](Value value) { return lost.contains(value); };
  const bool needs_more = contains(outermost, [&](const Inst& inst) {
    const auto yields_lost = [&](const Region& region) { return std::ranges::any_of(region.yields, is_lost); };
    const ValueSpan operands = ValueSpan(inst.operands).subspan(replaced.contains(&inst) ? 2 : 0);
    return std::ranges::any_of(operands, is_lost) || std::ranges::any_of(inst.regions, yields_lost);
  });
  return needs_more ? std::vector<Touch>() : own;
}

class AxisCoalescer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    if (const auto flat = vectors_.find(&inst); flat != vectors_.end()) return access(inst, flat->second);
    if (!inst.is_parallel() || std::ranges::count(grid_, &inst) > 0) return copy(inst);
    const Loops nest = find_perfect_nest(inst, inst.index().depth() - 1);
    if (grid_.empty()) {
      grid_ = nest;
      copy(inst);
      return grid_.clear();
    }
    if (nest.size() < 2 || std::ranges::all_of(nest, [](const Inst* loop) { return is_short(*loop); }))
      return copy(inst);
    const std::vector<Touch> own = find_own_elements(nest);
    const auto has_rows_of_nest = [&](const Touch& touch) {
      for (std::size_t axis = 1; axis < nest.size(); ++axis) {
        if (builder.size(map(touch.tensor), static_cast<int>(axis)) != map(nest[axis]->count())) return false;
      }
      return true;
    };
    !own.empty() && std::ranges::all_of(own, has_rows_of_nest) ? coalesce(nest, own) : copy(inst);
  }

  void coalesce(const Loops& nest, std::span<const Touch> own) {
    const bool hoisted = std::exchange(builder.hoists, true);
    const auto times_rows = [&](Value count) {
      for (const Inst* loop : std::span(nest).subspan(1)) count = builder.mul(count, map(loop->count()));
      return count;
    };
    const Value zero = Value::integer(0);
    for (const Touch& touch : own) {
      const Value tensor = map(touch.tensor);
      Type vector = tensor.type();
      while (vector.axes > 1) vector = vector.row();
      vectors_[touch.inst] =
          builder.emit({.op = Op::kSegment}, {tensor, zero, zero, times_rows(builder.size(tensor))}, vector);
    }
    const Value count = times_rows(map(nest.front()->count()));
    builder.hoists = hoisted;
    builder.remark(nest.front()->origin, "one loop with those inside it, over all their elements");
    bind_all(nest.front()->results, builder.loop(count, {}, [&](Value position, ValueSpan) {
      // The rows that these pick are now dead.
      for (const Inst* loop : nest) bind(loop->index(), position);
      return Iteration{{}, transform::iterate_nest(*this, nest), nest.front()->loop->outputs};
    }));
  }

  void access(const Inst& inst, Value vector) {
    const Value position = map(inst.operands[1]);
    if (inst.op == Op::kIndex) return bind(inst.result(), builder.index(vector, position));
    builder.emit(inst, {vector, position, map(inst.operands[2])}, std::span<Type>());
  }

  Loops grid_;  // The outermost parallel nest, which needs no help.
  std::unordered_map<const Inst*, Value> vectors_;
};

}  // namespace

bool coalesce_axes(const Unit& unit) {
  return rewrite_where<AxisCoalescer>(unit, [](const Inst& inst) { return inst.loop && loop_depth(inst.body()) > 1; });
}

}  // namespace ksc::gpu
