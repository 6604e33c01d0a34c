#pragma once

#include <vector>

#include "ir/ir.h"

namespace ksc::lower {

// For each parameter of the function, whether it is part of a stack of layers: a sequential loop takes a matrix
// from it at each step, and does much with it. Such a parameter gains nothing by being dense.
std::vector<bool> find_layer_stacks(const ir::Module& module, ir::FunctionId function);

}  // namespace ksc::lower
