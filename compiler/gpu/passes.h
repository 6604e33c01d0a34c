// The passes that decide how a program runs on a GPU.
#pragma once

#include "ir/pass.h"

namespace ksc::gpu {

// Inlines the calls inside loops, as a kernel makes none. Keeps: recursive calls, and those with hand-written rules.
bool inline_into_loops(const ir::Unit& unit);

// Encloses in kernels what the device is to run. Needs: bufferized code. Keeps on the host: what cannot run in a
// kernel, with a warning if it is a parallel loop.
bool make_kernels(const ir::Unit& unit);

// Gives each temporary of a kernel its space: registers, or the scratch memory of a thread or of a team.
bool place_temporaries(const ir::Unit& unit);

// Marks the additions in which two threads may meet. Needs: the temporaries' spaces.
bool mark_atomics(const ir::Unit& unit);

}  // namespace ksc::gpu
