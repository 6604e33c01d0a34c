// The reverse of a branch computes again what it needs from the forward one, and a Jacobian has a reverse for each row.
// So the first of the branches on one condition hands on the costly Floats that the others would repeat:
//
//   a = if c { s = sin x; yield s * y } { yield y }           a, t = if c { s = sin x; yield s * y, s } { yield y, 0 }
//   b = if c { s = sin x; yield s * d } { yield d }     =>    b = if c { yield t * d } { yield d }
#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/value_numbering.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

bool is_costly(const Inst& inst) {
  return inst.op == Op::kScalar && inst.result().type() == kFloat && info(inst.prim).cost >= info(Prim::kDiv).cost;
}

struct Source {
  const Inst* branch;
  std::size_t side;
  Value value;
};

struct Plan {
  std::map<const Inst*, std::vector<Source>> handed_on;  // By each branch.
  std::map<const Inst*, Value> repeats;                  // Each instruction that does, with the value that it repeats.

  bool empty() const { return repeats.empty(); }
};

void plan_region(const Region& region, Plan& plan) {
  ValueMap<int> branches_on;
  for (const Inst* inst : region.insts) {
    for (const Region& inner : inst->regions) plan_region(inner, plan);
    if (inst->op == Op::kIf) ++branches_on[inst->operands[0]];
  }
  analysis::ValueNumbering numbering;
  using Number = analysis::ValueNumbering::Number;
  std::map<std::tuple<Number, std::size_t, Number>, Source> firsts;  // By condition, side and value.
  for (const Inst* branch : region.insts) {
    if (branch->op != Op::kIf || branch->results.empty() || branches_on[branch->operands[0]] < 2 ||
        contains(*branch, [](const Inst& inst) { return has(inst.op, kOpaque); }))
      continue;
    numbering.add(*branch);
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Inst* inst : branch->regions[side].insts) {
        if (!is_costly(*inst)) continue;
        const Source own{branch, side, inst->result()};
        const Source first =
            firsts.try_emplace({branch->operands[0].id(), side, numbering(own.value)}, own).first->second;
        if (first.branch == branch) continue;
        plan.repeats[inst] = first.value;
        std::vector<Source>& sources = plan.handed_on[first.branch];
        if (std::ranges::count(sources, first.value, &Source::value) == 0) sources.push_back(first);
      }
    }
  }
}

class Sharer : public Rewriter {
 public:
  Sharer(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void hand_on(const Inst& branch, const std::vector<Source>& sources) {
    const auto make_side = [&](std::size_t side) {
      return [&, side] {
        Values yields = splice(branch.regions[side], {});
        for (const Source& source : sources)
          yields.push_back(source.side == side ? map(source.value) : builder.number(0));
        return yields;
      };
    };
    const Values results = builder.branch(map(branch.operands[0]), make_side(0), make_side(1));
    bind_all(branch.results, results);
    for (std::size_t k = 0; k < sources.size(); ++k) bind(sources[k].value, results[branch.results.size() + k]);
  }

  void visit(const Inst& inst) override {
    if (const auto repeat = plan_.repeats.find(&inst); repeat != plan_.repeats.end())
      return bind(inst.result(), map(repeat->second));
    const auto sources = plan_.handed_on.find(&inst);
    sources == plan_.handed_on.end() ? copy(inst) : hand_on(inst, sources->second);
  }

  const Plan& plan_;
};

}  // namespace

bool share_branches(const Unit& unit) {
  return rewrite_by_plan<Sharer>(unit, [](const Function& function) {
    Plan plan;
    plan_region(function.body, plan);
    return plan;
  });
}

}  // namespace ksc::opt
