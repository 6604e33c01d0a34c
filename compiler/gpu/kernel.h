// What the emitter needs to know of a kernel.
#pragma once

#include <map>

#include "analysis/ranges.h"
#include "gpu/packs.h"
#include "gpu/site.h"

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
// A team is one thread, part of a warp, a block or several blocks. The launch picks by the sizes, so one kernel serves
// many short rows and few long ones. A kernel with no grid is one team. No kernel has results: a scalar that leaves one
// goes in a cell, which is a tensor of one element, and so stays on the device until the host reads it.
struct Kernel {
  explicit Kernel(const Site& site);

  // The memory of one temporary, or of several that take turns.
  struct Room {
    ir::Value first_tenant;
    analysis::Bound elements;
    int buffers;  // A carried tensor alternates between two.
    ir::Space space;
    bool is_staged;  // Its tenants are only copies, so it can be done without.
  };
  // The packed accesses of a loop to one run. In a grid, its row is the whole tensor.
  struct Stream {
    Run run;
    bool reads;
    bool writes;
  };
  // A loop that a team divides.
  struct Share {
    analysis::Bound trips;
    bool is_packed;
  };
  // What neighbouring threads touch when they divide those loops.
  enum class Walk : std::uint8_t { kRows, kColumns, kNeither };

  analysis::Loops grid;  // Outermost first.

  std::vector<Share> shares;
  Walk walk = Walk::kNeither;
  bool exchanges = false;  // Whether the threads of a team ever wait for each other.
  bool is_light = true;    // Whether an iteration is only loops of the team, one after another.

  std::vector<Room> rooms;
  ir::ValueSet unchanging;  // The tensors of numbers that it is given and only reads.
  // The accumulators whose atomic additions go to copies: those that the whole grid adds to in the same places, or all
  // that are binned.
  ir::Values reduced;
  bool is_binned = false;
  std::vector<const ir::Inst*> merges;

  // For each packed loop. Those of the grid are under its innermost axis.
  std::map<const ir::Inst*, std::vector<Stream>> streams;
  std::map<const ir::Inst*, std::size_t> stream_of_access;
  ir::ValueMap<std::size_t> room_of_temporary;

  // If not, a team is one thread.
  bool has_teams() const { return !shares.empty(); }
  const Room* room_of(ir::Value temporary) const;
  bool is_sliced(ir::Value tensor) const;
};

}  // namespace ksc::gpu
