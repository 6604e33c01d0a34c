#pragma once

#include <vector>

#include "ir/call_graph.h"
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

}  // namespace ksc::ir
