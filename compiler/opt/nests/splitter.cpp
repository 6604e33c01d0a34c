#include "opt/nests/splitter.h"

#include <algorithm>

#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::opt {

using namespace ir;

Value NestSplitter::Copier::read(Value old) {
  const Table& table = splitter_.frozen_table(old);
  Value value = table.tensor;
  for (const Inst* loop : table.loops) value = builder.index(value, map(loop->index()));
  return value;
}

Value NestSplitter::Copier::map(Value old) {
  const bool is_outer = !is_inside(old, splitter_.nest_);
  if (old.type().is_ref && slice_ != nullptr && (is_outer || Rewriter::map(old) == old)) return Value::zero(old.type());
  if (is_outer) return splitter_.outside_.map(old);
  return splitter_.is_supplied(old) && !old.type().is_ref ? read(old) : Rewriter::map(old);
}

void NestSplitter::Copier::visit(const Inst& inst) {
  if (const auto found = splitter_.stand_ins_.find(&inst); found != splitter_.stand_ins_.end())
    return found->second(*this);
  copy(inst);
  if (inst.op == Op::kZeros && splitter_.is_supplied(inst.result()))
    add_into(builder, map(inst.result()), read(inst.result()));
}

void NestSplitter::Copier::replay(std::span<const Level> path,
                                  const std::function<void(const Inst&, const Body&)>& enter, const Body& statement) {
  if (path.empty()) return statement();
  const Level& level = path.front();
  const auto body = [&] {
    replay(level);
    replay(path.subspan(1), enter, statement);
  };
  if (level.is_loop()) return enter(*level.owner, body);
  const Value condition = map(level.owner->operands[0]);
  builder.when(level.is_then() ? condition : builder.negate(condition), body);
}

void NestSplitter::Copier::replay(const Level& level) {
  for (const Inst* inst : level.before_child()) {
    if (slice_->contains(inst)) rewrite(*inst);
  }
}

NestSplitter::Slice NestSplitter::slice(const Path& path, ValueSpan values) const {
  Slice slice;
  Values pending = to_values(values);
  const auto add = [&](const Inst& inst) {
    if (slice.insert(&inst).second) append(pending, free_values(inst));
  };
  const auto add_writers = [&](Value ref) {
    const Level& level = path[static_cast<std::size_t>(ref.depth() - nest_.index().depth())];
    for (const Inst* inst : level.before_child()) {
      const bool is_view = inst->results.size() == 1 && root_of(inst->result()) == ref;
      if (is_view || std::ranges::count(written_roots(*inst), ref) > 0) add(*inst);
    }
  };
  for (const Level& level : path) {
    if (!level.is_loop()) pending.push_back(level.owner->operands[0]);
  }
  for (const Inst* check : checks_on(path)) add(*check);
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const Inst* def = value.def();
    if (def == nullptr || !is_inside(value, nest_) || value.type().is_ref || is_supplied(value)) continue;
    if (def->op == Op::kFreeze && !slice.contains(def)) add_writers(def->operands[0]);
    add(*def);
  }
  return slice;
}

bool NestSplitter::is_costly(const Inst& inst) {
  constexpr double kFewSteps = 7;
  return inst.op == Op::kFreeze || contains_op(inst, Op::kLoop) || estimate_cost(inst, 1) > kFewSteps;
}

Values NestSplitter::tabulate(Copier& copier, const Path& path, std::span<const Values> by_level, std::size_t first) {
  if (first == by_level.size()) return {};
  const Inst& loop = *path[first].owner;
  const Origin outer = std::exchange(builder_.origin, loop.origin);
  const Values tables = builder_.loop(outside_.map(loop.count()), {}, [&](Value index, ValueSpan) {
    copier.bind(loop.index(), index);
    copier.replay(path[first]);
    Iteration iteration;
    for (const Value value : by_level[first]) iteration.add(copier.map(value), {});
    for (const Value inner : tabulate(copier, path, by_level, first + 1)) iteration.add(inner, {});
    return iteration;
  });
  builder_.origin = outer;
  return tables;
}

void NestSplitter::lift_invariants(Path path, ValueSpan results) {
  const std::span<Inst* const> insts = path.back().region->insts;
  const std::size_t next = path.back().before_child().size() + 1;
  path.back().child = next < insts.size() ? insts[next] : nullptr;
  const Slice all = slice(path, results);
  std::vector<Values> by_level(path.size());
  by_level.back() = to_values(results);
  Values unset;
  const auto find = [&] {
    Copier copier(*this, &all);
    copier.bind(nest_.index(), Value::integer(0));
    copier.replay(path.front());
    const Values tables = path.size() == 1 ? copier.map_all(results) : tabulate(copier, path, by_level, 1);
    for (const Value table : tables) unset.push_back(Value::zero(table.type()));
    return tables;
  };
  const Value runs = builder_.is_positive(outside_.map(nest_.count()));
  const Values tables = runs.is_boolean(false) ? Values() : builder_.branch(runs, find, [&] { return unset; });
  for (std::size_t k = 0; k < tables.size(); ++k) supply(results[k], {tables[k], loops_of(std::span(path).subspan(1))});
}

void NestSplitter::lift(const Path& path, ValueSpan values, const std::function<bool(Value, const Loops&)>& is_wanted) {
  const Slice all = slice(path, values);
  std::vector<Values> by_level;
  Values lifted;
  Loops around;
  for (const Level& level : path) {
    if (!level.is_loop()) break;
    around.push_back(level.owner);
    Values& here = by_level.emplace_back();
    for (const Inst* inst : level.before_child()) {
      std::ranges::copy_if(inst->results, std::back_inserter(here), [&](Value result) {
        return all.contains(inst) && !result.type().is_ref && !is_supplied(result) && is_wanted(result, around);
      });
    }
    append(lifted, here);
  }
  while (!by_level.empty() && by_level.back().empty()) by_level.pop_back();
  if (lifted.empty()) return;

  Copier copier(*this, &all);
  const Values tensors = tabulate(copier, path, by_level, 0);
  for (std::size_t k = 0; const Value value : lifted)
    supply(value, {tensors[k++], {around.begin(), around.begin() + (value.depth() - nest_.index().depth() + 1)}});
}

const NestSplitter::Table& NestSplitter::frozen_table(Value value) {
  Table& table = tables_.at(value);
  if (table.tensor.type().is_ref) builder_.at_depth(depth_, [&] { table.tensor = builder_.freeze(table.tensor); });
  return table;
}

void NestSplitter::finish() {
  Copier rest(*this, nullptr);
  rest.rewrite(nest_);
  for (const Value result : nest_.results) outside_.bind(result, rest.Rewriter::map(result));
}

}  // namespace ksc::opt
