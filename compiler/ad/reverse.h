#pragma once

#include "ad/derivatives.h"

namespace ksc::ad {

void define_reverse(Derivatives& derivatives, FunctionId source, const Pattern& pattern, FunctionId target);
void define_passes(Derivatives& derivatives, FunctionId source, const Pattern& pattern, Passes targets);

}  // namespace ksc::ad
