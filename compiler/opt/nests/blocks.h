// Cuts a summing loop into blocks, and moves the loop over those outside the nest:
//
//   loop m { j:                           s = zeros m
//     t = loop.sum n { i: f(i, j) }  =>   loop blocks { b: loop m { j:
//     rest(t) }                             add_to s, j, loop.sum block(b) { i: f(i, j) } } }
//                                         loop m { j: rest(s[j]) }
#pragma once

#include "opt/nests/splitter.h"

namespace ksc::opt {

bool can_move_blocks_out(const ir::Inst& nest, const ir::Inst& inner);

// The summing loop is the child of the path's last level. Needs: the path is rectangular.
void move_blocks_out(ir::Builder& builder, ir::Rewriter& outside, NestSplitter& splitter, const Path& path,
                     ir::Value length, const ir::LoopForm& form_of_block);

}  // namespace ksc::opt
