// Most calls of a recursion that branches are at its leaves, and do less than it takes to make them. So a small
// function is inlined into itself, and at the calls that remain its base case is too.
#include <algorithm>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

bool calls(const auto& tree, FunctionId id) {
  return contains(tree, [&](const Inst& inst) { return inst.callee == id; });
}

// The function's last `if`, where one branch is all of its recursion and what comes before costs next to nothing.
const Inst* fork_of(const Region& body, FunctionId id) {
  const Inst* last = tail_of(body);
  const bool forks =
      last != nullptr && last->op == Op::kIf && calls(last->regions[0], id) != calls(last->regions[1], id);
  return forks && std::all_of(body.insts.begin(), body.insts.end() - 1,
                              [](const Inst* inst) { return is_speculatable(*inst); })
             ? last
             : nullptr;
}

class SelfInliner : public Rewriter {
 public:
  SelfInliner(Builder& target, FunctionId id, int levels)
      : Rewriter(target), id_(id), body_(target.module()[id].body), levels_(levels) {}

 private:
  Values inline_base_case(const Inst& fork, ValueSpan arguments) {
    Rewriter callee(builder);
    callee.bind_all(body_.params, arguments);
    for (const Inst* inst : std::span(body_.insts).first(body_.insts.size() - 1)) callee.rewrite(*inst);
    const auto branch = [&](const Region& region) {
      return [&] { return calls(region, id_) ? builder.call(id_, arguments) : callee.splice(region, {}); };
    };
    return builder.branch(callee.map(fork.operands[0]), branch(fork.regions[0]), branch(fork.regions[1]));
  }

  void visit(const Inst& inst) override {
    if (inst.op != Op::kCall || inst.callee != id_) return copy(inst);
    const Values arguments = map_all(inst.operands);
    if (levels_ > 0) return bind_all(inst.results, SelfInliner(builder, id_, levels_ - 1).splice(body_, arguments));
    const Inst* fork = fork_of(body_, id_);
    fork != nullptr ? bind_all(inst.results, inline_base_case(*fork, arguments)) : copy(inst);
  }

  FunctionId id_;
  const Region& body_;
  int levels_;
};

}  // namespace

bool unroll_recursion(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (!unit.graph.is_recursive(id)) continue;
    int size = 0;
    int sites = 0;
    bool is_in_loop = false;
    walk(unit.module[id].body, [&](const Inst& inst) {
      ++size;
      sites += inst.callee == id ? 1 : 0;
      is_in_loop |= inst.loop && calls(inst, id);
    });
    if ((sites < 2 && !is_in_loop) || sites * size > tuning.inlining.into_itself) continue;
    rewrite_function<SelfInliner>(unit.module, id, id, sites == 1 ? 2 : 1);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::opt
