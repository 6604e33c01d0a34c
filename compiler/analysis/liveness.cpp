#include "analysis/liveness.h"

#include "analysis/aliasing.h"

namespace ksc::analysis {

using namespace ir;

Liveness::Liveness(const Unit& unit, std::set<FunctionId> flexible) : unit_(unit), flexible_(std::move(flexible)) {
  for (const FunctionId id : flexible_) live_results_[id].resize(unit.module[id].results.size());
  for (const FunctionId id : unit.functions) index(unit.module[id].body, nullptr, id);
  for (const FunctionId id : unit.functions) mark_roots(id);
  while (!pending_.empty()) {
    const Value value = pending_.back();
    pending_.pop_back();
    propagate(value);
  }
}

void Liveness::index(const Region& region, const Inst* owner, FunctionId function) {
  for (std::size_t k = 0; k < region.params.size(); ++k)
    places_[region.params[k]] = {k, owner == nullptr ? function : FunctionId()};
  for (const Inst* inst : region.insts) {
    if (owner != nullptr) parents_[inst] = owner;
    for (std::size_t k = 1; k < inst->results.size(); ++k) places_[inst->results[k]] = {k};
    for (const Value ref : written_refs(*inst)) writers_[root_of(ref)].push_back(inst);
    for (const Region& inner : inst->regions) index(inner, inst, function);
  }
}

void Liveness::mark_roots(FunctionId id) {
  const Region& body = unit_.module[id].body;
  mark_checks(body);
  walk(body, [&](const Inst& inst) {
    if (unit_.graph.must_run_itself(inst)) mark(inst);
  });
  if (flexible_.contains(id)) return;
  mark_all(body.params);
  mark_all(body.yields);
}

void Liveness::mark(Value value) {
  if (!value.is_constant() && live_values_.insert(value).second) pending_.push_back(value);
}
void Liveness::mark_all(ValueSpan values) {
  for (const Value value : values) mark(value);
}
void Liveness::mark_checks(const Region& region) {
  for (const Inst* inst : region.insts) {
    // The checks of a kernel may guard what follows it.
    if (inst->op == Op::kCheck || inst->op == Op::kBarrier || inst->op == Op::kPrefetch ||
        (inst->op == Op::kKernel && contains_op(*inst, Op::kCheck)))
      mark(*inst);
  }
}

void Liveness::mark(const Inst& inst) {
  if (!live_insts_.insert(&inst).second) return;
  if (inst.is(Prim::kSelect) && inst.result().type().is_ref) mark(inst.result());
  if (const auto parent = parents_.find(&inst); parent != parents_.end()) mark(*parent->second);
  for (const Region& region : inst.regions) {
    mark_checks(region);
    if (inst.op == Op::kExternal || inst.op == Op::kBench) mark_all(region.yields);
  }
  if (inst.op == Op::kLoop) {
    mark(inst.count());
    if (inst.loop->is_conditional) mark(inst.body().yields.back());
    // A reduction's values live or die together.
    if (inst.combiner() != nullptr) mark_all(inst.carried()), mark_all(inst.combiner()->yields);
  } else if (calls_flexible(inst)) {
    live_calls_[inst.callee].push_back(&inst);
    const Values& params = unit_.module[inst.callee].body.params;
    for (std::size_t k = 0; k < params.size(); ++k) {
      if (live_values_.contains(params[k])) mark(inst.operands[k]);
    }
  } else {
    mark_all(inst.operands);
  }
}

void Liveness::mark_writers(Value root) {
  for (const Inst* writer : lookup(writers_, root)) {
    mark(*writer);
    for (std::size_t k = 0; calls_flexible(*writer) && k < writer->operands.size(); ++k) {
      if (root_of(writer->operands[k]) == root) mark(unit_.module[writer->callee].body.params[k]);
    }
  }
}

void Liveness::propagate_result(const Inst& inst, std::size_t position) {
  mark(inst);
  if (inst.op == Op::kIf || inst.op == Op::kCheckpoint) {
    for (const Region& region : inst.regions) mark(region.yields[position]);
  } else if (inst.op == Op::kLoop && position < inst.carried_count()) {
    mark(inst.carried()[position]);
  } else if (inst.op == Op::kLoop) {
    mark(inst.body().yields[position]);
    mark_all(inst.loop->outputs[position - inst.carried_count()].row_sizes);
  } else if (calls_flexible(inst)) {
    live_results_.at(inst.callee)[position] = true;
    mark(unit_.module[inst.callee].body.yields[position]);
  }
}

void Liveness::propagate(Value value) {
  if (value.type().is_ref) mark_writers(value);
  const auto [position, function] = places_.contains(value) ? places_.at(value) : Place();
  if (const Inst* def = value.def()) return propagate_result(*def, position);
  if (function) {
    for (const Inst* call : live_calls_[function]) mark(call->operands[position]);
  } else if (const Inst* loop = value.binder();
             loop->op == Op::kLoop && position > 0 && position <= loop->carried_count()) {
    mark(loop->initial()[position - 1]);
    mark(loop->next()[position - 1]);
  }
}

ValueSet find_escaping(const Function& function) {
  Values pending = function.body.yields;
  walk(function.body, [&](const Inst& inst) {
    if (inst.op == Op::kPack) append(pending, inst.operands);
    if (inst.op == Op::kStore || inst.op == Op::kAddTo) pending.push_back(inst.operands.back());
    for (const Region& region : inst.regions) append(pending, region.yields);
  });
  ValueSet escaping;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (value.type().is_counted() && !value.is_constant() && escaping.insert(value).second)
      append(pending, sources_of(value));
  }
  return escaping;
}

}  // namespace ksc::analysis
