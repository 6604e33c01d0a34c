// Which loops of a kernel its threads divide between them.
#pragma once

#include <set>

#include "ir/ir.h"

namespace ksc::gpu {

// The perfect nest of parallel loops that starts at this one.
std::vector<const ir::Inst*> find_grid(const ir::Inst& loop, int host_depth);

// The outermost parallel loops, from the instruction inwards, that are long enough for a team to divide.
void find_team_loops(const ir::Inst& inst, std::set<const ir::Inst*>& found);

// The one of these that a team divides, or null.
const ir::Inst* team_loop_among(std::span<const ir::Inst* const> loops);

// Whether the loop has so few iterations that the device is better filled by the loops inside it.
bool is_short_around_long(const ir::Inst& loop);

}  // namespace ksc::gpu
