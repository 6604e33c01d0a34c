#include "transform/distribute.h"

#include <algorithm>

#include "analysis/cost.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::transform {
namespace {

using namespace ir;

class Distributor : public Rewriter {
 public:
  Distributor(Builder& target, const Plan& plan, const analysis::Analyses& analyses)
      : Rewriter(target), plan_(plan), analyses_(analyses) {
    builder.hoists = true;
  }

 private:
  void visit(const Inst& inst) override {
    const auto found = plan_.find(&inst);
    if (found == plan_.end()) return copy(inst);
    Distribution distribution(*this, inst, analyses_);
    for (const auto& take_out : found->second) take_out(distribution);
    distribution.finish();
  }

  const Plan& plan_;
  const analysis::Analyses& analyses_;
};

}  // namespace

Value Distribution::Copier::read(Value old) {
  const Table& table = from_.frozen_table(old);
  Value value = table.tensor;
  for (const Inst* loop : table.loops) value = builder.index(value, map(loop->index()));
  return value;
}

Value Distribution::Copier::map(Value old) {
  const bool is_outer = !from_.holds(old);
  if (old.type().is_ref && slice_ != nullptr && (is_outer || Rewriter::map(old) == old)) return Value::zero(old.type());
  if (is_outer) return from_.outside.map(old);
  return from_.is_supplied(old) && !old.type().is_ref ? read(old) : Rewriter::map(old);
}

void Distribution::Copier::visit(const Inst& inst) {
  if (const auto found = from_.stand_ins_.find(&inst); found != from_.stand_ins_.end()) return found->second(*this);
  copy(inst);
  if (inst.op == Op::kZeros && from_.is_supplied(inst.result()))
    add_into(builder, map(inst.result()), read(inst.result()));
  if (inst.op == Op::kAllocate && from_.is_supplied(inst.result()))
    fill(builder, map(inst.result()), read(inst.result()));
}

void Distribution::Copier::replay(const Enclosure& enclosure) {
  for (const Inst* inst : enclosure.before_child()) {
    if (slice_->contains(inst)) rewrite(*inst);
  }
}

Distribution::Slice Distribution::slice(const Path& path, ValueSpan values) const {
  Slice slice;
  Values pending = to_values(values);
  const auto add = [&](const Inst& inst) {
    if (slice.insert(&inst).second) append(pending, free_values(inst));
  };
  const auto add_writers = [&](Value ref) {
    const Enclosure& enclosure = path[static_cast<std::size_t>(ref.depth() - nest.index().depth())];
    for (const Inst* inst : enclosure.before_child()) {
      const bool is_view = inst->results.size() == 1 && root_of(inst->result()) == ref;
      if (is_view || std::ranges::count(written_roots(*inst), ref) > 0) add(*inst);
    }
  };
  for (const Enclosure& enclosure : path) {
    if (!enclosure.is_loop()) pending.push_back(enclosure.owner->operands[0]);
  }
  for (const Inst* check : analysis::checks_on(path)) add(*check);
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const Inst* def = value.def();
    if (def == nullptr || !holds(value) || value.type().is_ref || is_supplied(value)) continue;
    if (def->op == Op::kFreeze && !slice.contains(def)) add_writers(def->operands[0]);
    add(*def);
  }
  return slice;
}

Distribution::Table Distribution::zeros(Scalar scalar, Loops loops, ValueSpan row_sizes) const {
  Values sizes;
  for (const Inst* loop : loops) sizes.push_back(loop->count());
  append(sizes, row_sizes);
  return {builder.zeros(scalar, outside.map_all(sizes)), std::move(loops)};
}

Values Distribution::tabulate(Copier& copier, const Path& path, std::span<const Values> by_level, std::size_t first) {
  if (first == by_level.size()) return {};
  const Inst& loop = *path[first].owner;
  const Origin outer = std::exchange(builder.origin, loop.origin);
  const Values tables = builder.loop(count(loop), {}, [&](Value index, ValueSpan) {
    copier.bind(loop.index(), index);
    copier.replay(path[first]);
    Iteration iteration;
    for (const Value value : by_level[first]) iteration.add(copier.map(value), {});
    for (const Value inner : tabulate(copier, path, by_level, first + 1)) iteration.add(inner, {});
    return iteration;
  });
  builder.origin = outer;
  return tables;
}

void Distribution::materialize_invariants(Path path, ValueSpan results) {
  const std::span<Inst* const> insts = path.back().region->insts;
  const std::size_t next = path.back().before_child().size() + 1;
  path.back().child = next < insts.size() ? insts[next] : nullptr;
  const Slice all = slice(path, results);
  std::vector<Values> by_level(path.size());
  by_level.back() = to_values(results);
  Values unset;
  const auto find = [&] {
    Copier copier(*this, &all);
    copier.bind(nest.index(), Value::integer(0));
    copier.replay(path.front());
    const Values tables = path.size() == 1 ? copier.map_all(results) : tabulate(copier, path, by_level, 1);
    for (const Value table : tables) unset.push_back(Value::zero(table.type()));
    return tables;
  };
  const Value runs = builder.is_positive(count(nest));
  const Values tables = runs.is_boolean(false) ? Values() : builder.branch(runs, find, [&] { return unset; });
  for (std::size_t k = 0; k < tables.size(); ++k)
    supply(results[k], {tables[k], analysis::loops_of(std::span(path).subspan(1))});
}

void Distribution::materialize(const Path& path, ValueSpan values, const IsWanted& is_wanted) {
  const Slice all = slice(path, values);
  std::vector<Values> by_level;
  Values stored;
  Loops around;
  for (const Enclosure& enclosure : path) {
    if (!enclosure.is_loop()) break;
    around.push_back(enclosure.owner);
    Values& here = by_level.emplace_back();
    for (const Inst* inst : enclosure.before_child()) {
      std::ranges::copy_if(inst->results, std::back_inserter(here), [&](Value result) {
        return all.contains(inst) && !result.type().is_ref && !is_supplied(result) &&
               (is_wanted ? is_wanted(result, around) : analysis::is_costly(*inst));
      });
    }
    append(stored, here);
  }
  while (!by_level.empty() && by_level.back().empty()) by_level.pop_back();
  if (stored.empty()) return;

  Copier copier(*this, &all);
  const Values tensors = tabulate(copier, path, by_level, 0);
  for (std::size_t k = 0; const Value value : stored)
    supply(value, {tensors[k++], {around.begin(), around.begin() + (value.depth() - nest.index().depth() + 1)}});
}

const Distribution::Table& Distribution::frozen_table(Value value) {
  Table& table = tables_.at(value);
  if (table.tensor.type().is_ref) builder.at_depth(depth_, [&] { table.tensor = builder.freeze(table.tensor); });
  return table;
}

void Distribution::finish() {
  Copier rest(*this, nullptr);
  rest.rewrite(nest);
  for (const Value result : nest.results) outside.bind(result, rest.Rewriter::map(result));
}

bool distribute(const Unit& unit, const std::function<Plan(const analysis::Analyses&)>& policy) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const analysis::Analyses analyses(unit.module[id]);
    const Plan plan = policy(analyses);
    if (!plan.empty()) rewrite_function<Distributor>(unit.module, id, plan, analyses);
    changed |= !plan.empty();
  }
  return changed;
}

}  // namespace ksc::transform
