#pragma once

#include <functional>

#include "ad/checkpointing.h"
#include "ir/ir.h"

namespace ksc::ad {

struct Options {
  Checkpointing checkpointing = Checkpointing::kAuto;
  // Improves a derived function before it is differentiated in its turn. It must keep every signature.
  std::function<void(ir::FunctionId)> tidy = [](ir::FunctionId) {};
};

// Turns every kForward and kReverse into a call of a derived function, and then drops the hand-written rules.
// Needs: no dead code, for a tangent that nothing uses is not computed.
void differentiate(ir::Module& module, const Options& options);

}  // namespace ksc::ad
