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

// For a loop of reductions there, into that many bands. Band b takes iterations b, b + bands and so on:
//
//   loop m { j:                           parts = loop.stack bands { b: loop.stack m { j:
//     t = loop.max n { i: f(i, j) }  =>     loop.max.short { r: f(b + r bands, j) } } }
//     rest(t) }                           loop m { j: rest(loop.max bands { b: parts[b][j] }) }
//
// Needs: it writes nothing, and there is at least one band.
void band_reduction(Distribution& from, const Path& path, ir::Value bands);

}  // namespace ksc::transform
