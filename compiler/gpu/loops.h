// Which loops of a kernel its threads divide between them.
#pragma once

#include <set>

#include "ir/ir.h"

namespace ksc::gpu {

// The perfect nest of parallel loops that starts at this one.
std::vector<const ir::Inst*> find_grid(const ir::Inst& loop, int host_depth);

// The outermost parallel loops, from the instruction inwards, that are long enough for a team to share.
void find_shared_loops(const ir::Inst& inst, std::set<const ir::Inst*>& shared);

// Whether the loop has so few iterations that the device is better filled by the loops inside it.
bool is_short_around_long(const ir::Inst& loop);

}  // namespace ksc::gpu
