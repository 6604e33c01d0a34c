// Which iterations of a loop do anything?
#pragma once

#include "ir/ir.h"

namespace ksc::analysis {

// A comparison of Integers, and the outcome without which an iteration adds only zeros and has no effect.
struct Guard {
  ir::Value test;
  bool truth;
};

// Those of a parallel loop that only sums. Each test is made in its body itself, or before it.
std::vector<Guard> find_guards(const ir::Inst& loop);

// low + gap <= high
struct Inequality {
  ir::Value low;
  ir::Value high;
  std::int64_t gap;
};

// Empty if the guard says anything else.
std::vector<Inequality> inequalities_of(Guard guard);

}  // namespace ksc::analysis
