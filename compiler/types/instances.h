#pragma once

#include "support/diagnostics.h"
#include "types/environment.h"

namespace ksc::types {

// Checks the bodies of the generic `def`s at the types that have been asked for so far. If the program is then sound,
// it specialises the functions that take `lam`s, and gives true.
bool complete_functions(Environment& environment, Diagnostics& diagnostics);

}  // namespace ksc::types
