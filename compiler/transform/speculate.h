// Speculation: finding a value where the program's checks and branches have not said that it can be found.
#pragma once

#include "ir/builder.h"

namespace ksc::transform {

// Makes no check, and takes an element that does not exist to be `missing`. `known` gives the copy of a value, or null
// for one that is to be found anew. Needs: analysis::can_speculate.
ir::Value speculate(ir::Builder& builder, ir::Value value, const std::function<ir::Value(ir::Value)>& known,
                    ir::Value missing);

}  // namespace ksc::transform
