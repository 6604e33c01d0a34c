#pragma once

#include <vector>

#include "ir/call_graph.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "target/target.h"

namespace ksc::ir {

// What a pass works on.
struct Unit {
  Module& module;
  const CallGraph& graph;
  // Callees first. These are all that the graph has, except when one function is tidied between two derivatives.
  const std::vector<FunctionId>& functions;
  const Target& target = kCpuTarget;
};

// Returns whether it changed anything that gives another pass work.
using Pass = bool (*)(const Unit&);

// Runs a `Rewrite(builder, arguments...)` over each function that holds such an instruction. Gives whether any does.
template <class Rewrite, class IsSite, class... Arguments>
bool rewrite_where(const Unit& unit, const IsSite& is_site, Arguments&&... arguments) {
  bool found = false;
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, is_site)) continue;
    rewrite_function<Rewrite>(unit.module, id, arguments...);
    found = true;
  }
  return found;
}

// Has a `Rewrite(builder, plan)` carry out each plan that `make_plan(function)` gives, unless that is empty. Gives
// whether any had work.
template <class Rewrite, class MakePlan>
bool rewrite_by_plan(const Unit& unit, const MakePlan& make_plan) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const auto plan = make_plan(unit.module[id]);
    if (plan.empty()) continue;
    rewrite_function<Rewrite>(unit.module, id, plan);
    changed = true;
  }
  return changed;
}

inline bool is_loop(const Inst& inst) { return inst.op == Op::kLoop; }

}  // namespace ksc::ir
