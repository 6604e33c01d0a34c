#pragma once

#include "codegen/variables.h"
#include "gpu/kernel.h"
#include "ir/contraction.h"

namespace ksc::codegen {

// What a launch needs to know of the __global__ function that was written for it.
struct KernelFunction {
  // Its parameters are a Plan, these values, and a Place for each room that is not in registers and for each merge.
  ir::Values captured;
  bool has_checks = false;  // If so, a host function named `<name>_report` throws their errors.
};

KernelFunction emit_kernel(Context& context, const ir::Inst& inst, const gpu::Kernel& kernel, const std::string& name);

// The total, the left and the right, given how to name a tensor as a kernel sees it.
Strings matrices(Variables& variables, const ir::Contraction& contraction,
                 const std::function<std::string(ir::Value)>& span_of);

std::string_view element_of_copies(const gpu::Kernel& kernel);

}  // namespace ksc::codegen
