// A fold that rebuilds a tensor at some steps, and passes it on at the others, becomes a loop over runs of steps. A run
// ends at the first step that rebuilds it, so within one the tensor is an alias of an outer one. See Note [Aliases].
#include <algorithm>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/aliases/sweeps.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// What the branches of a loop's body may give as the next value of a state.
struct Outcomes {
  bool passes_on = false;
  Values made;
  Values joins;  // The results of those branches.

  Outcomes(const Inst& loop, std::size_t state) { add(loop, loop.next()[state]); }

  void add(const Inst& loop, Value value) {
    const Value root = root_of(value);
    if (root.depth() < loop.index().depth() || std::ranges::count(joins, root) > 0) return;
    if (root.binder() == &loop) {
      passes_on = true;
    } else if (const Inst* choice = def_if(root, Op::kIf)) {
      joins.push_back(root);
      for (const Region& branch : choice->regions) add(loop, branch.yields[choice->position_of(root)]);
    } else {
      made.push_back(root);
    }
  }
};

// The states that are rebuilt only at some steps.
std::vector<std::size_t> lasting_states(const Inst& loop, const Sweeps* sweeps) {
  std::vector<std::size_t> states;
  for (std::size_t k = 0; loop.loop && loop.loop->outputs.empty() && k < loop.carried_count(); ++k) {
    if (!has_dense_adjoint(loop.carried()[k]) || (sweeps != nullptr && sweeps->is_always_swept(loop.carried()[k])))
      continue;
    if (const Outcomes outcomes(loop, k); outcomes.passes_on && !outcomes.made.empty()) states.push_back(k);
  }
  return states;
}

class Segmenter : public Rewriter {
 public:
  Segmenter(Builder& target, const Sweeps& sweeps) : Rewriter(target), sweeps_(sweeps) {}

 private:
  Value is_new(Value old) const {
    const Value flag = lookup(is_new_, root_of(old));
    return flag ? flag : Value::boolean(false);
  }

  void visit_branches(const Inst& choice, const Values& joins) {
    const auto branch = [&](const Region& region) {
      Values yields = splice(region, {});
      for (const Value join : joins) yields.push_back(is_new(region.yields[choice.position_of(join)]));
      return yields;
    };
    const Values results = builder.branch(
        map(choice.operands[0]), [&] { return branch(choice.regions[0]); }, [&] { return branch(choice.regions[1]); });
    bind_all(choice.results, results);
    for (std::size_t k = 0; k < joins.size(); ++k) is_new_[joins[k]] = results[choice.results.size() + k];
  }

  // Both loops carry the states, the number of steps taken, and whether the fold would go on.
  void visit_fold(const Inst& loop, const std::vector<std::size_t>& states) {
    for (const std::size_t state : states) {
      const Outcomes outcomes(loop, state);
      for (const Value tensor : outcomes.made) is_new_[tensor] = Value::boolean(true);
      joins_.insert(outcomes.joins.begin(), outcomes.joins.end());
    }
    const Value count = map(loop.count());
    const std::size_t steps = loop.carried_count();
    const auto run = [&](Value, ValueSpan start) {
      const auto step = [&](Value offset, ValueSpan carried) {
        const Value index = builder.add(start[steps], offset);
        Iteration iteration = iterate(loop, index, carried.first(steps));
        Value goes_on = iteration.proceed ? iteration.proceed : Value::boolean(true);
        append(iteration.next, Values{builder.add(index, Value::integer(1)), goes_on});
        for (const std::size_t state : states)
          goes_on = builder.both(goes_on, builder.negate(is_new(loop.next()[state])));
        iteration.proceed = goes_on;
        return iteration;
      };
      const Values end = builder.loop(builder.sub(count, start[steps]), start, step, form_of(loop));
      return Iteration{.next = end, .proceed = builder.both(end.back(), builder.lt(end[steps], count))};
    };
    Values initial = initial_values(loop);
    append(initial, Values{Value::integer(0), Value::boolean(true)});
    bind_all(loop.results, builder.loop(count, initial, run, form_of(loop)));
  }

  void visit(const Inst& inst) override {
    Values joins = inst.results;
    std::erase_if(joins, [&](Value result) { return !joins_.contains(result); });
    if (!joins.empty()) return visit_branches(inst, joins);
    const std::vector<std::size_t> states = lasting_states(inst, &sweeps_);
    states.empty() ? copy(inst) : visit_fold(inst, states);
  }

  const Sweeps& sweeps_;
  ValueSet joins_;
  ValueMap<Value> is_new_;
};

}  // namespace

bool segment_folds(const Unit& unit) {
  const std::vector<FunctionId> functions = reversed_functions(unit);
  const auto functions_with_folds = [&](const Sweeps* sweeps) {
    std::vector<FunctionId> found = functions;
    std::erase_if(found, [&](FunctionId id) {
      return !contains(unit.module[id].body, [&](const Inst& inst) { return !lasting_states(inst, sweeps).empty(); });
    });
    return found;
  };
  if (functions_with_folds(nullptr).empty()) return false;
  const Sweeps sweeps(unit.module, functions);
  const std::vector<FunctionId> found = functions_with_folds(&sweeps);
  for (const FunctionId id : found) rewrite_function<Segmenter>(unit.module, id, sweeps);
  return !found.empty();
}

}  // namespace ksc::opt
