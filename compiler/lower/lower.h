#pragma once

#include <span>

#include "ir/ir.h"
#include "types/program.h"

namespace ksc::lower {

// Whether the second body of an entry takes a stack of layers as one dense tensor, or as a box for each layer. Those
// may differ in size, and a model then seldom needs two bodies.
enum class LayerStacks : bool { kBoxed, kDense };

// Translates what the entries reach. Entries 2k and 2k + 1 of the module take and return the leaves of entry k
// here. The second takes each tensor of tensors as one dense tensor, and is the first if there is none.
// Keeps: derivatives, as kForward and kReverse of functions that print nothing.
ir::Module lower(const types::Program& program, std::span<const types::Entry> entries, ir::Arithmetic arithmetic,
                 LayerStacks stacks);

// The same for one entry, with one body that takes its leaves stored as `params` says.
ir::Module lower(const types::Program& program, const types::Entry& entry, std::vector<ir::Type> params,
                 ir::Arithmetic arithmetic);

}  // namespace ksc::lower
