#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/updates.h"
#include "ir/inlining.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

std::size_t weigh(const Inst& inst) {
  if (inst.callee) return tuning.inlining.call_size;
  return inst.op == Op::kScalar && is_approximate(inst.prim) ? tuning.inlining.maths_size : 1;
}

// The functions that update a tensor or lead to one that does, and those that any of them gives a tensor to.
std::set<FunctionId> find_near_updates(const Unit& unit) {
  std::set<FunctionId> near;
  for (const FunctionId id : unit.graph.functions()) {
    const auto updates = [&](const Inst& inst) { return analysis::is_update(inst) || near.contains(inst.callee); };
    if (contains(unit.module[id].body, updates)) near.insert(id);
  }
  for (const FunctionId id : std::views::reverse(unit.graph.functions())) {
    if (!near.contains(id)) continue;
    walk(unit.module[id].body, [&](const Inst& inst) {
      if (inst.op == Op::kCall && std::ranges::any_of(inst.operands, &Type::is_tensor, &Value::type))
        near.insert(inst.callee);
    });
  }
  return near;
}

Inlined choose(const Unit& unit) {
  const std::set<FunctionId> near_updates = find_near_updates(unit);
  Inlined inlined;
  for (const FunctionId id : unit.graph.functions()) {
    const Function& function = unit.module[id];
    if (!function.is_defined || function.rules.any() || unit.graph.is_recursive(id)) continue;
    const Extent extent = measure(function.body, inlined, weigh);
    const auto copies = static_cast<std::size_t>(std::max(unit.graph.call_sites(id) - 1, 0));
    const std::size_t growth =
        near_updates.contains(id) ? tuning.inlining.growth_for_updates : tuning.inlining.growth_per_function;
    const bool is_affordable = extent.size <= tuning.inlining.always ||
                               (extent.size <= tuning.inlining.largest && extent.size * copies <= growth);
    if (is_affordable && extent.depth <= tuning.inlining.deepest) inlined[id] = extent;
  }
  return inlined;
}

class Inliner : public Rewriter {
 public:
  Inliner(Builder& target, const Inlined& inlined, std::size_t size, std::set<FunctionId>& named)
      : Rewriter(target), inlined_(inlined), size_(size), named_(named) {}

 private:
  // Outside loops, a call of a function with loops costs little beside them. It helps unless that is nearly all.
  bool is_better_apart(FunctionId callee) const {
    const Extent& extent = inlined_.at(callee);
    const bool is_crowded =
        size_ > tuning.inlining.crowded_caller && size_ - extent.size > tuning.inlining.crowded_caller / 4;
    return is_crowded && loops_ == 0 && extent.has_loop && extent.size > tuning.inlining.call_size;
  }

  void visit(const Inst& inst) override {
    if (is_inlined(inst, inlined_) && !is_better_apart(inst.callee)) {
      return bind_all(inst.results, splice(builder.module()[inst.callee].body, map_all(inst.operands)));
    }
    if (inst.op == Op::kCall) named_.insert(inst.callee);
    const int step = inst.op == Op::kLoop ? 1 : 0;
    loops_ += step;
    copy(inst);
    loops_ -= step;
  }

  const Inlined& inlined_;
  std::size_t size_;             // With all inlined.
  std::set<FunctionId>& named_;  // The functions that are still called.
  int loops_ = 0;
};

}  // namespace

// Only the functions that survive are rewritten, each once and from the top, so a long chain of calls takes linear
// time.
bool inline_calls(const Unit& unit) {
  const Inlined inlined = choose(unit);
  std::set<FunctionId> named;
  for (const FunctionId id : unit.functions) {
    const Rules& rules = unit.module[id].rules;
    named.insert({rules.forward, rules.forward_pass, rules.reverse_pass});
    walk(unit.module[id].body, [&](const Inst& inst) {
      if (inst.op == Op::kForward || inst.op == Op::kReverse) named.insert(inst.callee);
    });
  }
  bool changed = false;
  for (const FunctionId id : std::views::reverse(unit.functions)) {
    const bool survives = !inlined.contains(id) || unit.graph.is_entry(id) || named.contains(id);
    const auto is_work = [&](const Inst& inst) { return is_inlined(inst, inlined); };
    if (!survives || !contains(unit.module[id].body, is_work)) continue;
    rewrite_function<Inliner>(unit.module, id, inlined, measure(unit.module[id].body, inlined, weigh).size, named);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::opt
