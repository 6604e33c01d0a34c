#pragma once

#include "ad/derivatives.h"

namespace ksc::ad {

void define_forward(Derivatives& derivatives, FunctionId source, const Pattern& pattern, FunctionId target);
// The call's results, then the tangents of its active results.
Values call_forward(Derivatives& derivatives, Builder& builder, FunctionId callee, const Pattern& pattern,
                    ValueSpan arguments, ValueSpan tangents);

}  // namespace ksc::ad
