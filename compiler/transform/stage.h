// Note [Staging]
//
// Where each SIMD lane goes along a row of its own, an inner loop would touch memory a lane at a time. Instead the rows
// pass through a buffer that has the lanes as its last axis. Whole registers are transposed on the way, which is
// several times faster. A row that is used more than once is staged whole, and any other a short tile at a time.
// So are the rows of a ragged tensor, for which each lane has an offset and a length of its own, and the stride is the
// direction along the row.
#pragma once

#include "ir/builder.h"

namespace ksc::transform {

// A row of a dense tensor for each lane of one register.
struct LaneRows {
  ir::Value tensor;
  ir::Value mask;    // The lanes that have one. Plain `true` stands for all.
  ir::Value offset;  // Where each starts: a varying Integer, or that of the first lane
  ir::Value stride;  // and the step to the next.
};

// Moves that many elements of each row to or from the buffer, which has the registers' lanes side by side. `move` is
// kLoadRows, kStoreRows or kAddRows.
void stage(ir::Builder& builder, ir::Op move, std::span<const LaneRows> registers, ir::Value length, ir::Value buffer);

}  // namespace ksc::transform
