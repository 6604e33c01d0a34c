// The gradient of a weight that every row reads would take an atomic addition for each element. Instead:
//
//   loop.grid n { i:                        t = zeros m
//     loop.team m { j:               =>     loop.grid n { i: loop.team m { j: add_to t, j, f(i, j) } }
//       add_to total, j, f(i, j) } }        merge total, t
//
// Each team has its own `t`, which is sliced, and a second kernel adds them to the total in order.
#include <map>

#include "gpu/packs.h"
#include "gpu/passes.h"
#include "gpu/site.h"

namespace ksc::gpu {
namespace {

using namespace ir;

struct Total {
  Value ref;
  Value count;
};
// By the outermost loop of the grid.
using Plan = std::map<const Inst*, std::vector<Total>>;

void plan_totals(const Site& site, Plan& plan) {
  if (site.grid.empty()) return;
  ValueMap<Value> counts;
  std::unordered_set<const Inst*> own_additions;
  for (const analysis::Touch& touch : site.touches) {
    const Inst* loop = team_loop_of(touch);
    const Value ref = touch.inst->operands[0];
    if (touch.inst->op == Op::kAddTo && site.is_given(ref) && ref.type().scalar == Scalar::kFloat && loop != nullptr &&
        touch.inst->operands[1] == loop->index() && loop->count().depth() <= site.host_depth && can_pack(*loop) &&
        counts.try_emplace(ref, loop->count()).first->second == loop->count())
      own_additions.insert(touch.inst);
  }
  walk(site.kernel, [&](const Inst& inst) {
    for (const Value operand : own_additions.contains(&inst) ? Values() : inst.operands) counts.erase(operand);
  });
  for (const Value ref : free_values(site.kernel)) {
    if (counts.contains(ref)) plan[site.grid.front()].push_back({ref, counts.at(ref)});
  }
}

class TotalKeeper : public Rewriter {
 public:
  TotalKeeper(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void visit(const Inst& inst) override {
    const auto found = plan_.find(&inst);
    if (found == plan_.end()) return copy(inst);
    Values wholes;
    for (const auto& [ref, count] : found->second) {
      wholes.push_back(map(ref));
      bind(ref, builder.zeros(Scalar::kFloat, {map(count)}));
    }
    copy(inst);
    for (auto whole = wholes.begin(); const Total& total : found->second) {
      builder.emit({.op = Op::kMerge}, {*whole, builder.freeze(map(total.ref))}, std::span<Type>());
      bind(total.ref, *whole++);
    }
  }

  const Plan& plan_;
};

}  // namespace

bool keep_totals(const Unit& unit) { return rewrite_kernels<TotalKeeper>(unit, plan_totals); }

}  // namespace ksc::gpu
