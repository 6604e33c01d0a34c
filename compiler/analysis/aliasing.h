// Which values may share memory?
#pragma once

#include "ir/ir.h"

namespace ksc::analysis {

// The values that a branch, a `select` or the state of a loop picks this one from. None, for any other value.
ir::Values choices_of(ir::Value value);

// Those, or else whatever the value may be a view of or hold a part of.
ir::Values sources_of(ir::Value value);

// Whether two references may name one element.
bool may_overlap(ir::Value a, ir::Value b);

}  // namespace ksc::analysis
