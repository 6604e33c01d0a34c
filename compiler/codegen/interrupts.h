#pragma once

#include "ir/ir.h"

namespace ksc::codegen {

// Whether a function that can be interrupted should look for that in each iteration of the loop. An innermost loop
// that can be no longer than a tensor ends soon enough by itself.
bool may_run_long(const ir::Inst& loop);

}  // namespace ksc::codegen
