#pragma once

#include <set>

#include "types/program.h"

namespace ksc::types {

// A function and those that it calls or differentiates, directly or not. Hand-written rules are not followed.
struct Reach {
  std::set<FunctionId> functions;
  bool prints = false;  // Whether any of them holds a `print` or a `$trace`.
};

Reach reach_from(const Program& program, FunctionId root);

}  // namespace ksc::types
