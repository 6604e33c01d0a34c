#include <algorithm>
#include <ranges>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// The loops that move to the start of each branch, last first.
using Plan = std::unordered_map<const Region*, std::vector<const Inst*>>;

void plan_region(const Region& region, const CallGraph& graph, Plan& plan) {
  // For each value, the one branch that uses it, or null if that is not all.
  ValueMap<const Region*> only_user;
  const auto note = [&](Value value, const Region* user) {
    if (const auto [entry, is_new] = only_user.try_emplace(value, user); entry->second != user) entry->second = nullptr;
  };
  for (const Value yield : region.yields) note(yield, nullptr);
  for (const Inst* inst : std::views::reverse(region.insts)) {
    const Region* home = inst->loop && !inst->results.empty() ? lookup(only_user, inst->result()) : nullptr;
    const auto has_effect = [&](const Inst& inner) { return graph.must_run_itself(inner) || inner.op == Op::kBench; };
    const bool moves =
        home != nullptr && written_roots(*inst).empty() && !contains(*inst, has_effect) &&
        std::ranges::all_of(inst->results, [&](Value result) { return lookup(only_user, result) == home; });
    if (moves) plan[home].push_back(inst);
    if (inst->op != Op::kIf) for_each_use(*inst, [&](Value value) { note(value, moves ? home : nullptr); });
    for (const Region& inner : inst->regions) {
      plan_region(inner, graph, plan);
      if (inst->op != Op::kIf) continue;
      note(inst->operands[0], nullptr);
      for (const Value yield : inner.yields) note(yield, &inner);
      for (const Inst* user : inner.insts) for_each_use(*user, [&](Value value) { note(value, &inner); });
    }
  }
}

class Sinker : public Rewriter {
 public:
  Sinker(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {
    for (const auto& [branch, loops] : plan) moved_.insert(loops.begin(), loops.end());
  }

  Values splice(const Region& region, ValueSpan arguments) override {
    if (const auto found = plan_.find(&region); found != plan_.end()) {
      for (const Inst* loop : std::views::reverse(found->second)) {
        builder.origin = loop->origin;
        copy(*loop);
      }
    }
    return Rewriter::splice(region, arguments);
  }

 private:
  void visit(const Inst& inst) override {
    if (!moved_.contains(&inst)) copy(inst);
  }

  const Plan& plan_;
  std::unordered_set<const Inst*> moved_;
};

}  // namespace

bool sink_loops(const Unit& unit) {
  return rewrite_by_plan<Sinker>(unit, [&](const Function& function) {
    Plan plan;
    if (contains_op(function.body, Op::kLoop)) plan_region(function.body, unit.graph, plan);
    return plan;
  });
}

}  // namespace ksc::opt
