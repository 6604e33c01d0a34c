// Moves a fold outside the parallel loop around it:
//
//   loop n { i:                                      xs = loop.stack n { i: yield x(i) }
//     y = loop steps, x(i) { t, h:           =>      ys = loop steps, xs { t, hs:
//       yield f(t, h) }                                yield loop.stack n { i: yield f(t, hs[i]) } }
//     rest(y) }                                      loop n { i: rest(ys[i]) }
//
// What the fold stacks or sums is stored for each step and iteration, and put together where it is used.
#pragma once

#include "transform/distribute.h"

namespace ksc::transform {

// The fold is the child of the enclosure.
bool can_permute_fold(const Enclosure& around_fold, const analysis::Analyses& analyses);
// Whether what the fold stacks is kept in a box for each step, which needs no copy, or densely where its sizes allow.
enum class Tapes : bool { kBoxed, kDense };
void permute_fold(Distribution& from, const Enclosure& around_fold, Tapes tapes = Tapes::kBoxed);

}  // namespace ksc::transform
