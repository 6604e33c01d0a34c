// Functions that call each other in tail position become one loop. It carries which of them is next, the parameters of
// them all, and the results.
#include <algorithm>
#include <map>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

void find_tail_calls(const Module& module, const Region& region, std::vector<const Inst*>& calls) {
  const Inst* tail = tail_of(region);
  if (tail == nullptr) return;
  if (tail->op == Op::kCall && !module[tail->callee].rules.any()) calls.push_back(tail);
  if (tail->op != Op::kIf) return;
  for (const Region& branch : tail->regions) find_tail_calls(module, branch, calls);
}

struct Group {
  std::vector<FunctionId> members;
  std::vector<const Inst*> calls;
  std::map<FunctionId, std::size_t> first_slot;
  // The state: the member to run, each member's parameters, the results.
  std::vector<Type> slots = {kInt};
  std::vector<bool> is_carried = {true};

  Group(const Module& module, std::vector<FunctionId> functions, std::vector<const Inst*> tail_calls)
      : members(std::move(functions)), calls(std::move(tail_calls)) {
    const bool is_alone = members.size() == 1;
    is_carried.front() = !is_alone;
    for (const FunctionId member : members) {
      first_slot[member] = slots.size();
      for (std::size_t k = 0; const Value param : module[member].body.params) {
        slots.push_back(param.type());
        is_carried.push_back(!is_alone ||
                             std::ranges::any_of(calls, [&](const Inst* call) { return call->operands[k] != param; }));
        ++k;
      }
    }
    for (const Type result : module[members.front()].results) {
      slots.push_back(result);
      is_carried.push_back(true);
    }
  }

  Value tag(FunctionId member) const { return Value::integer(std::ranges::find(members, member) - members.begin()); }

  bool carries_ref() const {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (slots[k].is_ref && is_carried[k]) return true;
    }
    return false;
  }

  // Passing a tensor on as it is costs a call's derivative nothing, and a loop's a pass over the tensor.
  bool passes_carried_tensor_on() const {
    return std::ranges::any_of(calls, [&](const Inst* call) {
      for (std::size_t k = 0; k < call->operands.size(); ++k) {
        const Value root = root_of(call->operands[k]);
        if (call->operands[k].type().is_tensor() && is_carried[k + 1] && !root.is_constant() && root.def() == nullptr)
          return true;
      }
      return false;
    });
  }
};

class Looper : public Rewriter {
 public:
  Looper(Builder& target, const Group& group) : Rewriter(target), group_(group) {}

  // From the first state to the results.
  Values run(Values state) {
    while (state.size() < group_.slots.size()) state.push_back(Value::zero(group_.slots[state.size()]));
    bool never_ends = false;
    const auto body = [&](Value, ValueSpan carried) {
      for (std::size_t k = 0, next = 0; k < state.size(); ++k) {
        if (group_.is_carried[k]) state[k] = carried[next++];
      }
      Values next = dispatch(state, 0, group_.members.size());
      const Value proceed = next.back();
      next.pop_back();
      never_ends = proceed == Value::boolean(true);
      return Iteration{.next = std::move(next), .proceed = proceed};
    };
    const Values last = builder.loop(Value::integer(INT64_MAX), carried_part(state), body);
    // Such a loop's results are constant zeros, so it is dropped unless it prints.
    if (never_ends) {
      builder.origin = group_.calls.front()->origin;
      builder.check(Value::boolean(false), Failure::kOther, {}, Value::string("recursion never ends"));
    }
    return to_values(ValueSpan(last).last(builder.function().results.size()));
  }

 private:
  Values carried_part(const Values& state) const {
    Values carried;
    for (std::size_t k = 0; k < state.size(); ++k) {
      if (group_.is_carried[k]) carried.push_back(state[k]);
    }
    return carried;
  }

  // These two give the next carried values, and then whether to go on.
  Values dispatch(const Values& state, std::size_t first, std::size_t end) {
    if (const std::size_t middle = (first + end) / 2; middle > first) {
      return builder.branch(
          builder.lt(state.front(), Value::integer(static_cast<std::int64_t>(middle))),
          [&] { return dispatch(state, first, middle); }, [&] { return dispatch(state, middle, end); });
    }
    const Region& body = builder.module()[group_.members[first]].body;
    bind_all(body.params, ValueSpan(state).subspan(group_.first_slot.at(group_.members[first])));
    return step(body, state);
  }

  Values step(const Region& region, Values state) {
    const Inst* tail = tail_of(region);
    const bool jumps = std::ranges::count(group_.calls, tail) > 0;
    const bool forks = tail != nullptr && tail->op == Op::kIf;
    for (const Inst* inst : region.insts) {
      if (inst != tail || !(jumps || forks)) rewrite(*inst);
    }
    if (forks) {
      return builder.branch(
          map(tail->operands[0]), [&] { return step(tail->regions[0], state); },
          [&] { return step(tail->regions[1], state); });
    }
    if (jumps) state.front() = group_.tag(tail->callee);
    const Values changed = map_all(jumps ? tail->operands : region.yields);
    const std::size_t first = jumps ? group_.first_slot.at(tail->callee) : state.size() - changed.size();
    std::ranges::copy(changed, state.begin() + static_cast<std::ptrdiff_t>(first));
    if (jumps)
      std::ranges::transform(builder.function().results, state.end() - std::ssize(builder.function().results),
                             &Value::zero);
    Values next = carried_part(state);
    next.push_back(Value::boolean(jumps));
    return next;
  }

  const Group& group_;
};

void make_loop(Module& module, const Group& group) {
  const Signature& first = module[group.members.front()];
  if (group.members.size() == 1) {
    return replace_body(module, group.members.front(), [&](Builder& builder) {
      Values state = {Value::integer(0)};
      append(state, builder.params());
      return Looper(builder, group).run(std::move(state));
    });
  }
  const std::vector<Type> params(group.slots.begin(), group.slots.end() - std::ssize(first.results));
  const FunctionId joint = module.declare({first.name, first.location, params, first.results});
  replace_body(module, joint, [&](Builder& builder) { return Looper(builder, group).run(builder.params()); });
  for (const FunctionId member : group.members) {
    replace_body(module, member, [&](Builder& builder) {
      Values state;
      std::ranges::transform(params, std::back_inserter(state), &Value::zero);
      state.front() = group.tag(member);
      std::ranges::copy(builder.params(), state.begin() + static_cast<std::ptrdiff_t>(group.first_slot.at(member)));
      return builder.call(joint, state);
    });
  }
}

bool recurses_elsewhere(const Unit& unit, const Group& group) {
  const FunctionId id = group.members.front();
  return contains(unit.module[id].body, [&](const Inst& inst) {
    return inst.callee && unit.graph.in_one_cycle(id, inst.callee) && std::ranges::count(group.calls, &inst) == 0;
  });
}

// A loop's reverse pass counts its steps first. If its body recursed, every level would do so again.
bool has_cheaper_derivative(const Unit& unit, const Group& group) {
  return group.members.size() == 1 && !group.passes_carried_tensor_on() && !recurses_elsewhere(unit, group);
}

// The forward pass that made the tree has gone as deep. A call borrows each record, where a loop would count it.
bool walks_tree_of_records(const Unit& unit, const Group& group) {
  return group.members.size() == 1 && std::ranges::count(unit.module[group.members.front()].params, kRecord) > 0 &&
         recurses_elsewhere(unit, group);
}

bool convert(const Unit& unit, bool only_simple) {
  std::vector<std::vector<const Inst*>> tail_calls(unit.module.functions.size());
  Graph graph(tail_calls.size());
  std::vector<std::size_t> roots;
  for (const FunctionId id : unit.functions) {
    if (!unit.graph.is_recursive(id)) continue;
    roots.push_back(id.index());
    find_tail_calls(unit.module, unit.module[id].body, tail_calls[id.index()]);
    for (const Inst* call : tail_calls[id.index()]) graph[id.index()].push_back(call->callee.index());
  }
  bool changed = false;
  for (const std::vector<std::size_t>& component : components(graph, roots)) {
    std::vector<FunctionId> members(component.begin(), component.end());
    std::vector<const Inst*> calls;
    for (const std::size_t member : component) {
      std::ranges::copy_if(tail_calls[member], std::back_inserter(calls),
                           [&](const Inst* call) { return std::ranges::count(members, call->callee) > 0; });
    }
    if (calls.empty()) continue;
    const Group group(unit.module, std::move(members), std::move(calls));
    if (group.carries_ref() || walks_tree_of_records(unit, group)) continue;
    if (only_simple && !has_cheaper_derivative(unit, group)) continue;
    make_loop(unit.module, group);
    changed = true;
  }
  return changed;
}

}  // namespace

bool loop_simple_tail_calls(const Unit& unit) { return convert(unit, true); }
bool loop_tail_calls(const Unit& unit) { return convert(unit, false); }

}  // namespace ksc::opt
