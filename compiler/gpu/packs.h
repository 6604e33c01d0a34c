// Note [Packs]
//
// A pack is 16 bytes of neighbouring Floats, which a thread moves at once. A loop is packed if its accesses are marked
// so. In each turn of it a thread loads its packs, runs the body for each of their elements, and stores the packs.
//
// In a grid, the packed tensors are laid out as the whole grid is. In a team's loop they are runs: iteration j touches
// element `offset + j` of a row. The packs then line up with memory, so the first and the last may be only parts.
//
// Packed loops of one count give an iteration to the same thread. So a vector that is only touched at j, by those
// loops, can be sliced: each thread keeps its own elements, and no barrier is needed between the loops.
//
// Any other access that follows j would have neighbouring threads a pack apart. If a loop with a slice has one, its
// kernel is interleaved: the elements of a thread's pack lie a team's width apart, and move one at a time.
#pragma once

#include <optional>

#include "ir/ir.h"

namespace ksc::gpu {

struct Run {
  ir::Value row;
  ir::Value offset;

  // That of a kIndex, kAddTo or kStore, if it follows the loop in that way.
  static std::optional<Run> of(const ir::Inst& access, const ir::Inst& loop);
  friend bool operator==(const Run&, const Run&) = default;
};

// Whether its body is plain and small enough to be copied for each element of a pack.
bool can_pack(const ir::Inst& loop);

}  // namespace ksc::gpu
