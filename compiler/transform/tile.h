// Tiling: a loop is split, and the loop over its tiles moves outside others.
#pragma once

#include "transform/distribute.h"

namespace ksc::transform {

// For a summing loop, which is the child at the end of the path:
//
//   loop m { j:                           s = zeros m
//     t = loop.sum n { i: f(i, j) }  =>   loop tiles { b: loop m { j:
//     rest(t) }                             add_to s, j, loop.sum tile(b) { i: f(i, j) } } }
//                                         loop m { j: rest(s[j]) }
bool can_tile_sum(const ir::Inst& nest, const ir::Inst& sum);
void tile_sum(Distribution& from, const Path& path, ir::Value length, const ir::LoopForm& form_of_tile = {});

}  // namespace ksc::transform
