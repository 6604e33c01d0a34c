#include <ranges>

#include "gpu/passes.h"
#include "ir/inlining.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;

class LoopInliner : public Rewriter {
 public:
  LoopInliner(Builder& target, const Inlined& inlinable) : Rewriter(target), inlinable_(inlinable) {}

 private:
  void visit(const Inst& inst) override {
    if (is_in_loop_ && is_inlined(inst, inlinable_))
      return bind_all(inst.results, splice(builder.module()[inst.callee].body, map_all(inst.operands)));
    const bool was_in_loop = std::exchange(is_in_loop_, is_in_loop_ || inst.op == Op::kLoop);
    copy(inst);
    is_in_loop_ = was_in_loop;
  }

  const Inlined& inlinable_;
  bool is_in_loop_ = false;
};

}  // namespace

bool inline_into_loops(const Unit& unit) {
  Inlined inlinable;
  for (const FunctionId id : unit.graph.functions()) {
    const Function& function = unit.module[id];
    if (!function.is_defined || function.rules.any() || unit.graph.reaches_recursion(id)) continue;
    const Extent extent = measure(function.body, inlinable, [](const Inst&) { return std::size_t{1}; });
    if (extent.size <= tuning.inlining.largest && extent.depth <= tuning.inlining.deepest_in_kernel)
      inlinable[id] = extent;
  }
  const auto is_inlinable = [&](const Inst& inst) { return is_inlined(inst, inlinable); };
  const auto has_work = [&](const Inst& inst) { return inst.op == Op::kLoop && contains(inst, is_inlinable); };
  bool changed = false;
  for (const FunctionId id : std::views::reverse(unit.functions)) {
    if (!contains(unit.module[id].body, has_work)) continue;
    rewrite_function<LoopInliner>(unit.module, id, inlinable);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::gpu
