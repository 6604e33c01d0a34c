#pragma once

#include "codegen/variables.h"

namespace ksc::codegen {

// The axes of a kContract, as the runtime's functions take them.
std::string axes_of(Variables& variables, const ir::Inst& inst);

// For a CPU.
void emit_contraction(Variables& variables, const ir::Inst& inst);

}  // namespace ksc::codegen
