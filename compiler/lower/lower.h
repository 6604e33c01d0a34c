#pragma once

#include <span>

#include "ir/ir.h"
#include "types/program.h"

namespace ksc::lower {

// Translates what the entries reach. Each becomes an entry of the module, which takes and returns its leaves.
// Keeps: derivatives, as kForward and kReverse of functions that print nothing.
ir::Module lower(const types::Program& program, std::span<const types::Entry> entries, ir::Arithmetic arithmetic);

// The same for one entry, with one body that takes its leaves stored as `params` says.
ir::Module lower(const types::Program& program, const types::Entry& entry, std::vector<ir::Type> params,
                 ir::Arithmetic arithmetic);

}  // namespace ksc::lower
