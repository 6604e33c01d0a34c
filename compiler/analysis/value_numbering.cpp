#include "analysis/value_numbering.h"

#include "ir/walk.h"

namespace ksc::analysis {

using namespace ir;
using Number = ValueNumbering::Number;

Number ValueNumbering::add(const Inst& root) {
  depth_ = root.results.empty() ? root.index().depth() - 1 : root.result().depth();
  memory_ = 0;
  const std::set<Number> hazards = number(root);
  Numbers effects(hazards.begin(), hazards.end());
  effects.push_back(memory_);
  return intern(std::move(effects));
}

Number ValueNumbering::operator()(Value value) const {
  const auto found = numbers_.find(value);
  return found != numbers_.end() ? found->second : value.id();
}

Number ValueNumbering::input(Value value) const {
  return value.depth() <= depth_ ? without_rebox(value).id() : (*this)(value);
}

// Gives a number for each thing in it that can fail or trap.
std::set<Number> ValueNumbering::number(const Inst& inst) {
  const bool uses_memory = has(inst.op, kAllocates) || inst.op == Op::kFreeze || !written_refs(inst).empty();
  Numbers key = {static_cast<Number>(inst.op),
                 static_cast<Number>(inst.prim),
                 static_cast<Number>(inst.failure),
                 static_cast<Number>(inst.axis),
                 static_cast<Number>(inst.external),
                 inst.flags,
                 inst.callee.index(),
                 inst.text ? inst.text.id() : 0,
                 uses_memory ? memory_ : 0};
  for (const Value operand : inst.operands) key.push_back(input(operand));
  if (has(inst.op, kAllocates)) key.push_back(static_cast<Number>(inst.result().type().scalar));
  const Number before = memory_;
  std::vector<std::set<Number>> inner_hazards;
  for (const Region& region : inst.regions) inner_hazards.push_back(number(region));
  for (const Value next : inst.loop ? inst.next() : ValueSpan()) key.push_back(input(next));
  if (inst.loop && inst.loop->is_conditional) key.push_back(input(inst.body().yields.back()));
  const Number whole = intern(std::move(key));
  if (uses_memory || memory_ != before) memory_ = intern({whole, before, memory_});

  for (std::size_t k = 0; k < inst.results.size(); ++k) numbers_[inst.results[k]] = number_result(inst, whole, k);
  std::set<Number> hazards;
  if (inst.regions.empty() && inst.op != Op::kRebox && !is_speculatable(inst)) hazards.insert(whole);
  for (std::size_t side = 0; side < inner_hazards.size(); ++side) {
    for (const Number hazard : inner_hazards[side]) hazards.insert(intern({whole, side, hazard}));
  }
  return hazards;
}

std::set<Number> ValueNumbering::number(const Region& region) {
  for (Number k = 0; const Value param : region.params)
    numbers_[param] = intern({static_cast<Number>(param.depth() - depth_), k++});
  std::set<Number> hazards;
  for (const Inst* inst : region.insts) hazards.merge(number(*inst));
  return hazards;
}

Number ValueNumbering::number_result(const Inst& inst, Number whole, std::size_t k) {
  if (inst.op == Op::kRebox) return input(inst.operands[0]);
  if (inst.regions.empty() || (inst.loop && k < inst.carried_count())) return intern({whole, k});
  Numbers key = {whole};
  if (!inst.loop) {
    for (const Region& region : inst.regions) key.push_back(input(region.yields[k]));
    return intern(std::move(key));
  }
  const Output& output = inst.loop->outputs[k - inst.carried_count()];
  key.insert(key.end(), {static_cast<Number>(output.combine), input(inst.body().yields[k])});
  for (const Value size : output.row_sizes) key.push_back(input(size));
  return intern(std::move(key));
}

}  // namespace ksc::analysis
