#include "opt/aliases/sources.h"

#include <algorithm>
#include <set>

#include "analysis/aliasing.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

void merge(Values& sorted, ValueSpan more) {
  append(sorted, more);
  std::ranges::sort(sorted, {}, &Value::id);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
}

// The parameter of a loop's body that ends as this result, or else the value itself.
Value state_of(Value value) {
  const Inst* loop = def_if(value, Op::kLoop);
  return loop != nullptr ? loop->carried()[loop->position_of(value)] : value;
}

}  // namespace

Aliases::Aliases(const Unit& unit, std::vector<FunctionId> functions)
    : module_(unit.module), graph_(unit.graph), functions_(std::move(functions)) {
  std::set<FunctionId> called;
  for (const FunctionId id : functions_) {
    walk(module_[id].body, [&](const Inst& inst) {
      if (inst.op == Op::kCall) called.insert(inst.callee);
    });
  }
  for (const FunctionId id : called) {
    for (const Value param : module_[id].body.params) loops_around_[param] = -1;
  }
  solve();
  if (!any()) return;
  sweeps_.emplace(module_, functions_);
  solve();
}

const Sources* Aliases::find(Value value) const {
  const auto found = traced_.find(value);
  return found == traced_.end() ? nullptr : &found->second;
}

Value Aliases::base_of(Value view) const {
  while (view && !traced_.contains(view)) view = viewed_by(view);
  return view;
}

Values Aliases::roots_of(Value tensor) const {
  const Value base = base_of(tensor);
  if (!base) return {root_of(tensor)};
  Values roots = traced_.at(base).outer;
  if (traced_.at(base).has_own) roots.push_back(base);
  return roots;
}

// What was made in regions deeper than that is out of scope, and becomes an own source.
Sources Aliases::outside(ValueSpan tensors, int depth) const {
  Sources sources;
  for (const Value tensor : tensors) merge(sources.outer, roots_of(tensor));
  sources.has_own = std::erase_if(sources.outer, [&](Value root) { return root.depth() > depth; }) > 0;
  return sources;
}

Sources Aliases::parameters_of(FunctionId function, std::size_t position) const {
  Sources sources = outside(ValueSpan(module_[function].body.yields).subspan(position, 1), 0);
  const auto is_made = [](Value root) { return root.is_constant() || root.def() != nullptr; };
  sources.has_own = std::erase_if(sources.outer, is_made) > 0;
  return sources;
}

std::optional<Sources> Aliases::of_result(FunctionId function, std::size_t position) const {
  if (module_[function].rules.any() || !has_dense_adjoint(module_[function].body.yields[position])) return {};
  Sources sources = parameters_of(function, position);
  // What a recursion makes would go up through each of its levels all the same.
  if (sources.outer.empty() || (sources.has_own && graph_.is_recursive(function))) return {};
  return sources;
}

std::optional<Sources> Aliases::of_rows(Value stack) const {
  const Value row = stacked_yield(stack);
  if (!row || !has_dense_adjoint(row) || stack.type().rank() > 1 || !stack.def()->is_sequential()) return {};
  Sources sources = outside({&row, 1}, stack.depth());
  if (sources.has_own) return {};
  return sources;
}

void Aliases::grow(Value alias, const Sources& more) {
  if (!has_dense_adjoint(alias) || rejected_.contains(alias)) return;
  const auto [entry, is_new] = traced_.try_emplace(alias);
  const Sources before = entry->second;
  merge(entry->second.outer, more.outer);
  entry->second.has_own |= more.has_own;
  has_grown_ |= is_new || entry->second != before;
}

void Aliases::propagate_through_call(const Inst& call) {
  const Function& callee = module_[call.callee];
  for (std::size_t k = 0; k < call.results.size() && !callee.rules.any(); ++k) {
    if (!has_dense_adjoint(call.results[k])) continue;
    // A function in a cycle may not have been seen yet.
    const Sources returned = find(call.results[k]) != nullptr ? parameters_of(call.callee, k) : Sources();
    Values arguments;
    for (std::size_t p = 0; p < call.operands.size(); ++p) {
      if (std::ranges::count(returned.outer, callee.body.params[p]) > 0) arguments.push_back(call.operands[p]);
    }
    grow(call.results[k], {outside(arguments, call.results[k].depth()).outer, returned.has_own});
  }
}

void Aliases::propagate_through(const Inst& inst) {
  if (inst.op == Op::kCall) return propagate_through_call(inst);
  for (std::size_t k = 0; k < inst.results.size(); ++k) {
    const Value result = inst.results[k];
    if (!has_dense_adjoint(result)) continue;
    Values inputs = analysis::choices_of(result);
    if (inst.op == Op::kLoop && k < inst.carried_count()) {
      grow(inst.carried()[k], outside(inputs, result.depth()));
    } else if (inst.op == Op::kIndex && inst.operands[0].type().rank() == 1) {
      const Value rows = inst.operands[0];
      if (const Inst* literal = def_if(rows, Op::kLiteral)) inputs = literal->operands;
      if (const std::optional<Sources> stacked = of_rows(rows)) grow(result, *stacked);
    }
    if (!inputs.empty()) grow(result, outside(inputs, result.depth()));
  }
}

void Aliases::propagate(const Region& region, int loops) {
  for (const Inst* inst : region.insts) {
    for (std::size_t k = 0; inst->loop && k < inst->carried_count(); ++k) {
      loops_around_[inst->carried()[k]] = loops + 1;
      if (has_dense_adjoint(inst->carried()[k]))
        grow(inst->carried()[k], outside(inst->initial().subspan(k, 1), inst->results[k].depth()));
    }
    for (const Region& inner : inst->regions) propagate(inner, inst->loop ? loops + 1 : loops);
    for (const Value result : inst->results) {
      if (has_dense_adjoint(result)) loops_around_[result] = loops;
    }
    propagate_through(*inst);
  }
}

bool Aliases::repeats(Value alias, const Sources& sources) const {
  return std::ranges::any_of(sources.outer, [&](Value source) {
    return !source.is_constant() && lookup(loops_around_, source) < lookup(loops_around_, alias);
  });
}

bool Aliases::is_worth_tracing(Value alias) const {
  const Sources& sources = traced_.at(alias);
  if (const Inst* row = def_if(alias, Op::kIndex))
    return def_if(row->operands[0], Op::kLiteral) ? repeats(row->operands[0], sources)
                                                  : of_rows(row->operands[0]).has_value();
  const Value state = state_of(alias);
  if (sweeps_ && sweeps_->is_always_swept(state)) return false;
  // A state that starts as an outer tensor, and is then made anew at each step, is no alias.
  if (const Inst* loop = state.binder()) {
    return repeats(state, outside(loop->next().subspan(loop->state_of(state), 1), state.depth() - 1));
  }
  const Inst* call = def_if(alias, Op::kCall);
  return repeats(alias, sources) && (call == nullptr || of_result(call->callee, call->position_of(alias)));
}

bool Aliases::reject(const std::function<bool(Value)>& test) {
  const std::size_t before = rejected_.size();
  for (const auto& [alias, sources] : traced_) {
    if (test(alias)) rejected_.insert(alias);
  }
  return rejected_.size() > before;
}

// Starts from the hope that all are worth tracing. One that is not becomes a source for those after it.
void Aliases::solve() {
  do {
    traced_.clear();
    do {
      has_grown_ = false;
      for (const FunctionId id : functions_) propagate(module_[id].body, 0);
    } while (has_grown_);
  } while (reject([&](Value alias) { return !is_worth_tracing(alias); }) ||
           reject([&](Value alias) { return traced_.at(alias).outer.size() > tuning.aliases.most_sources; }));
}

}  // namespace ksc::opt
