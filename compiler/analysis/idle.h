// Which loops of a nest could leave out all the iterations that one of its masks shuts out?
#pragma once

#include <unordered_set>

#include "analysis/dependence.h"

namespace ksc::analysis {

// A condition in a loop, and the outcome with which it lets an iteration through.
struct Mask {
  const ir::Inst* loop;
  ir::Value condition;
  bool truth;
};

// What is along the mask's axis, and does nothing there that anything else needs.
struct Idle {
  std::unordered_set<const ir::Inst*> loops;
  ir::ValueSet accumulators;
  // What those loops stack is read only by others of them, at their own index. Or else it has an entry here: the
  // constant that it holds wherever the mask is shut.
  ir::ValueMap<ir::Value> fillers;
};

// Needs: the mask's loop is in the nest, and its count is from outside.
Idle find_idle(const Mask& mask, const ir::Inst& nest, const Analyses& analyses);

}  // namespace ksc::analysis
