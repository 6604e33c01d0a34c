#pragma once

#include "types/program.h"

namespace ksc::interp {

// Whether a call of the function can only go from tail call to tail call for ever, and prints nothing on the way.
bool is_endless(const types::Program& program, types::FunctionId function);

}  // namespace ksc::interp
