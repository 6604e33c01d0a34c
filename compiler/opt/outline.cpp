#include <algorithm>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

// The instructions to outline, each with the values that it needs from outside.
using Cuts = std::unordered_map<const Inst*, Values>;

// Adds to `needs` the values that the instruction uses from `outside` or shallower. A cut reuses the answers for the
// cuts inside it, which keeps this linear.
void find_cuts(const Inst& inst, int depth, int outside, Values& needs, Cuts& cuts) {
  const auto need = [&](Value value) {
    if (!value.is_constant() && value.depth() <= outside) needs.push_back(value);
  };
  if (!inst.regions.empty() && depth > outside && depth % tuning.inlining.deepest_region == 0) {
    Values own;
    find_cuts(inst, depth, depth, own, cuts);
    std::ranges::sort(own, {}, &Value::id);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    std::ranges::for_each(own, need);
    cuts[&inst] = std::move(own);
    return;
  }
  for_each_operand(inst, need);
  for (const Region& region : inst.regions) {
    for (const Inst* inner : region.insts) find_cuts(*inner, depth + 1, outside, needs, cuts);
    std::ranges::for_each(region.yields, need);
  }
}

class Outliner : public Rewriter {
 public:
  Outliner(Builder& target, const Cuts& cuts) : Rewriter(target), cuts_(cuts) {}

 private:
  void visit(const Inst& inst) override {
    const auto cut = cuts_.find(&inst);
    if (cut == cuts_.end()) return copy(inst);
    Module& module = builder.module();
    const FunctionId part =
        module.declare({"nested", inst.origin.location, types_of(cut->second), types_of(inst.results)});
    Builder inner(module, module[part]);
    Outliner outliner(inner, cuts_);
    outliner.bind_all(cut->second, inner.params());
    outliner.copy(inst);
    inner.finish(outliner.map_all(inst.results));
    bind_all(inst.results, builder.call(part, map_all(cut->second)));
  }

  const Cuts& cuts_;
};

}  // namespace

bool outline_deep_regions(const Unit& unit) {
  return rewrite_by_plan<Outliner>(unit, [](const Function& function) {
    Cuts cuts;
    Values unused;
    for (const Inst* inst : function.body.insts) find_cuts(*inst, 0, 0, unused, cuts);
    return cuts;
  });
}

}  // namespace ksc::opt
