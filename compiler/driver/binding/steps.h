// The functions that a framework makes of an entry. runtime/python/ksc/_operator.py is the other side.
#pragma once

#include <string>

#include "driver/compilation.h"

namespace ksc::driver {

// Replaces the last entry, as one of `Bind::steps` says.
void take_step(Compilation& compilation, const std::string& step);

}  // namespace ksc::driver
