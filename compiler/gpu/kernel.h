// What the emitter needs to know of a kernel.
#pragma once

#include <map>

#include "analysis/ranges.h"
#include "ir/ir.h"

namespace ksc::gpu {

// Note [Kernels]
//
//   kernel {
//     scale = div 1, index cell, 0       Every thread repeats the scalar work since the last kernel.
//     s = loop.sum.grid n { i:           The grid, here of two axes. Each of its iterations goes to one team.
//       t = loop.sum.grid m { j:
//         w = allocate k                 The team's threads all run this level in step, and the first one writes.
//         loop.team k { ... }            They share out this loop, and each runs what is inside alone.
//         ...
//     } }
//     store other_cell, 0, s             One thread of the last block to finish does this.
//   }
//
// A team is one thread, part of a warp, or a block. The launch picks by the sizes, so one kernel serves many short rows
// and few long ones. A kernel with no grid is one team. No kernel has results: a scalar that leaves one goes in a cell,
// which is a tensor of one element, and so stays on the device until the host reads it.
struct Kernel {
  // `host_depth` is that of the region which holds the kKernel.
  Kernel(const ir::Inst& kernel, int host_depth);

  struct Temporary {
    ir::Value tensor;
    analysis::Bound elements;
    int buffers;  // A carried tensor alternates between two.
    ir::Space space;
  };
  // A tensor of which each iteration of the grid touches only its own element, so that 16 bytes can move at once.
  struct Stream {
    ir::Value tensor;
    bool reads;
    bool writes;
  };

  std::vector<const ir::Inst*> grid;  // Outermost first.

  // The most iterations of each loop that a team divides. If there are none, a team is one thread.
  std::vector<analysis::Bound> team_trips;
  bool walks_rows = false;  // Whether dividing those loops makes neighbouring threads touch neighbouring memory.

  std::vector<Temporary> temporaries;
  ir::ValueSet unchanging;  // The tensors of numbers that it is given and only reads.
  ir::Values reduced;       // The accumulators that the whole grid adds to in the same places.

  std::vector<Stream> streams;
  std::map<const ir::Inst*, std::size_t> stream_of_access;

  const Temporary* find_temporary(ir::Value tensor) const;
};

}  // namespace ksc::gpu
