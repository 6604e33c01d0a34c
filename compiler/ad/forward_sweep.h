#pragma once

#include "ad/derivatives.h"

namespace ksc::ad {

// Copies `body` to where the builder stands, as the forward sweep of a reverse derivative, and gives the copy.
// Every active loop of the copy has a count. Under Checkpointing::kRecompute, one of n steps becomes two nested loops
// of about sqrt(n) steps, which is then how many states are kept at a time.
// `replaced` gets the old row of each kSet that may change a row's size, by the result of that.
Region copy_forward_sweep(Builder& builder, const Region& body, const Pattern& pattern, Checkpointing checkpointing,
                          ir::ValueMap<Value>& replaced);

// The values that only the second operands of surrogates read. They bear on the derivative, but no result needs them.
ir::ValueSet find_dead_primals(const Region& body);

}  // namespace ksc::ad
