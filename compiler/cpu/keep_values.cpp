// A softmax needs each exponential for the total and again for the quotient, and so does the gradient of any sum of
// them. The loops cannot be fused, but the first can leave its values to the second:
//
//   t = loop.sum n { i: yield exp(v[i]) }          t, e = loop.sum.stack n { i: x = exp(v[i]); yield x, x }
//   loop.stack n { i: yield exp(v[i]) / t }   =>   loop.stack n { i: yield e[i] / t }
#include <algorithm>
#include <map>

#include "analysis/value_numbering.h"
#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

struct Plan {
  ValueMap<Value> sources;                       // For a value of a later loop, its twin in an earlier one.
  std::unordered_map<const Inst*, Values> kept;  // Those twins, by loop.

  bool empty() const { return sources.empty(); }
};

// Finds the costly values of a region's loops that an earlier loop of the same count had, at each index.
class Twins {
 public:
  explicit Twins(Plan& plan) : plan_(plan) {}

  void add(const Inst& loop) {
    const Values candidates = costly_values(loop);
    if (!candidates.empty()) numbering_.add(loop);
    for (const Value value : candidates) {
      const auto [maker, twin] =
          makers_.try_emplace({loop.count().id(), numbering_(value)}, &loop, value).first->second;
      if (maker == &loop) continue;
      plan_.sources[value] = twin;
      if (std::ranges::count(plan_.kept[maker], twin) == 0) plan_.kept[maker].push_back(twin);
    }
  }

 private:
  // Only those that come from an element at the loop's index, so that keeping one takes no more memory than something
  // already does.
  static Values costly_values(const Inst& loop) {
    Values costly;
    ValueSet loaded;
    for (const Inst* inst : loop.body().insts) {
      if (inst->op != Op::kScalar && inst->op != Op::kIndex) continue;
      const bool loads = inst->op == Op::kIndex && inst->operands[1] == loop.index();
      if (!loads && std::ranges::none_of(inst->operands, [&](Value operand) { return loaded.contains(operand); }))
        continue;
      loaded.insert(inst->result());
      if (inst->op == Op::kScalar && is_approximate(inst->prim)) costly.push_back(inst->result());
    }
    return costly;
  }

  Plan& plan_;
  analysis::ValueNumbering numbering_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<const Inst*, Value>> makers_;
};

// Outside any loop the values may not fit the cache, and in 32 bits computing them is then as quick as fetching them.
void plan_region(const Region& region, bool is_worth_it, Plan& plan) {
  Twins twins(plan);
  for (const Inst* inst : region.insts) {
    if (is_worth_it && inst->is_parallel()) twins.add(*inst);
    for (const Region& inner : inst->regions) plan_region(inner, is_worth_it || inst->loop, plan);
  }
}

class Keeper : public Rewriter {
 public:
  Keeper(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void visit_loop(const Inst& loop) {
    const Values kept = plan_.kept.contains(&loop) ? plan_.kept.at(&loop) : Values();
    const auto body = [&](Value index, ValueSpan carried) {
      const Value outer = std::exchange(index_, index);
      Iteration iteration = iterate(loop, index, carried);
      for (const Value value : kept) iteration.add(map(value), {});
      index_ = outer;
      return iteration;
    };
    const Values results = copy_loop(loop, body);
    bind_all(loop.results, results);
    for (std::size_t k = loop.results.size(); const Value value : kept) tensors_[value] = results[k++];
  }

  void visit(const Inst& inst) override {
    if (inst.loop) return visit_loop(inst);
    const Value source = inst.op == Op::kScalar ? lookup(plan_.sources, inst.result()) : Value();
    if (!source) return copy(inst);
    builder.remark(inst.origin, "kept from an earlier loop");
    bind(inst.result(), builder.index(tensors_.at(source), index_));
  }

  const Plan& plan_;
  Value index_;
  ValueMap<Value> tensors_;
};

}  // namespace

bool keep_costly_values(const Unit& unit) {
  return rewrite_by_plan<Keeper>(unit, [&](const Function& function) {
    Plan plan;
    plan_region(function.body, unit.module.arithmetic.float_bits == 64, plan);
    return plan;
  });
}

}  // namespace ksc::cpu
