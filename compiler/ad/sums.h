// The values that a forward pass could keep for a reverse pass across a boundary.
#pragma once

#include <vector>

#include "ir/formula.h"
#include "ir/ir.h"

namespace ksc::ad {

// A sum that takes a loop: a scalar that one reduces, or a tensor that one accumulates. Its values over all the loops
// around it make one tensor, whose sizes follow from the function's arguments.
struct Sum {
  // The part of the way to it that lies in one function.
  struct Step {
    ir::Values indices;    // Of the loops around `inst`, outermost first.
    const ir::Inst* inst;  // A call, or at the last step the instruction that computes `value`.

    friend bool operator==(const Step&, const Step&) = default;
  };

  std::vector<Step> path;
  ir::Value value;
  // A sum that is a scalar outside all loops has one axis, of size 1.
  std::vector<ir::Formula> sizes;
  // The index of a loop over layers that differ in size, or null. That axis comes first, with a box for each layer,
  // and a size under a parameter's box is that of the layer at hand.
  ir::Value layer;
  ir::Formula terms;  // Roughly how many each element adds up.
  // Whether two of its axes are seen to be alike: they have one length, or a branch compares their indices.
  bool is_square = false;

  ir::Type type() const;
};

// Those of the function and of what it calls, in an order that depends only on the IR. It does not look inside
// checkpoints, derivatives, recursion, or functions with hand-written rules.
std::vector<Sum> find_sums(ir::Module& module, ir::FunctionId function);

}  // namespace ksc::ad
