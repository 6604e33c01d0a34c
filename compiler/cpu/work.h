// Code that estimates, just before a loop runs, what it is worth to give it threads.
#pragma once

#include "ir/rewriter.h"

namespace ksc::cpu {

// In scalar additions, as a Float. `outside` has copied all that comes before the loop.
ir::Value estimate_work(ir::Builder& builder, ir::Rewriter& outside, const ir::Inst& loop);

// What a copy of the tensor costs, in elements, as a Float.
ir::Value estimate_elements(ir::Builder& builder, ir::Value tensor);

}  // namespace ksc::cpu
