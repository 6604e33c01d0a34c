#pragma once

#include <vector>

#include "ir/formula.h"
#include "ir/ir.h"

namespace ksc::codegen {

// For each result of the function, the size of each axis.
std::vector<std::vector<ir::Formula>> result_size_formulas(ir::Module& module, ir::FunctionId function);

}  // namespace ksc::codegen
