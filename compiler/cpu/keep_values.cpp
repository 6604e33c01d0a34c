// A softmax needs each exponential for the total and again for the quotient, and so does the gradient of any sum of
// them. The loops cannot be fused, but the first can leave its values to the second:
//
//   t = loop.sum n { i: yield exp(v[i]) }          t, e = loop.sum.stack n { i: x = exp(v[i]); yield x, x }
//   loop.stack n { i: yield exp(v[i]) / t }   =>   loop.stack n { i: yield e[i] / t }
#include <algorithm>
#include <map>

#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

struct Plan {
  ValueMap<Value> sources;                       // For a value of a later loop, its twin in an earlier one.
  std::unordered_map<const Inst*, Values> kept;  // Those twins, by loop.
};

// Numbers the values of a region's loops, so that those which are equal at each index get one number.
class Numbering {
 public:
  explicit Numbering(Plan& plan) : plan_(plan) {}

  void add(const Inst& loop) {
    firsts_.clear();
    entries_[loop.index()] = {number_of({loop.count().id()}), false};
    for (const Inst* inst : loop.body().insts) {
      if (inst->op == Op::kScalar || inst->op == Op::kIndex) add(*inst, loop);
    }
    earlier_.merge(firsts_);
  }

 private:
  struct Entry {
    std::uint64_t number;
    bool reads_tensor;  // At the loop's index, so that keeping it takes no more memory than something already does.
  };

  std::uint64_t number_of(std::vector<std::uint64_t> spelling) {
    return numbers_.try_emplace(std::move(spelling), ~numbers_.size()).first->second;
  }

  void add(const Inst& inst, const Inst& loop) {
    std::vector spelling = {static_cast<std::uint64_t>(inst.op), static_cast<std::uint64_t>(inst.prim)};
    bool reads_tensor = inst.op == Op::kIndex && inst.operands[1] == loop.index();
    for (const Value operand : inst.operands) {
      const Entry entry = entries_.contains(operand) ? entries_.at(operand) : Entry{operand.id(), false};
      spelling.push_back(entry.number);
      reads_tensor |= entry.reads_tensor;
    }
    const Entry entry = entries_[inst.result()] = {number_of(std::move(spelling)), reads_tensor};
    if (inst.op != Op::kScalar || !is_approximate(inst.prim) || !reads_tensor) return;
    const auto twin = earlier_.find(entry.number);
    if (twin == earlier_.end()) return void(firsts_.try_emplace(entry.number, &loop, inst.result()));
    const auto [maker, value] = twin->second;
    plan_.sources[inst.result()] = value;
    if (std::ranges::count(plan_.kept[maker], value) == 0) plan_.kept[maker].push_back(value);
  }

  Plan& plan_;
  std::map<std::vector<std::uint64_t>, std::uint64_t> numbers_;
  ValueMap<Entry> entries_;
  std::map<std::uint64_t, std::pair<const Inst*, Value>> firsts_;  // Of the current loop.
  std::map<std::uint64_t, std::pair<const Inst*, Value>> earlier_;
};

// Outside any loop the values may not fit the cache, and in 32 bits computing them is then as quick as fetching them.
void plan_region(const Region& region, bool is_worth_it, Plan& plan) {
  Numbering numbering(plan);
  for (const Inst* inst : region.insts) {
    if (is_worth_it && inst->loop && !inst->is_sequential()) numbering.add(*inst);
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
    const Values results = builder.loop(map(loop.count()), initial_values(loop), body, form_of(loop));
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
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    Plan plan;
    plan_region(unit.module[id].body, unit.module.arithmetic.float_bits == 64, plan);
    if (!plan.sources.empty()) rewrite_function<Keeper>(unit.module, id, plan);
    changed |= !plan.sources.empty();
  }
  return changed;
}

}  // namespace ksc::cpu
