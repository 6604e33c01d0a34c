// Which loops of a kernel its threads divide between them.
#pragma once

#include <set>

#include "ir/ir.h"

namespace ksc::gpu {

// The perfect nest of parallel loops that starts at this one.
std::vector<const ir::Inst*> find_perfect_nest(const ir::Inst& loop, int host_depth);
// The same, without an innermost loop that is better shared by a team, which then finds its rows only once.
std::vector<const ir::Inst*> find_grid(const ir::Inst& loop, int host_depth);

// The outermost parallel loops, from the instruction inwards, that are long enough for a team to divide.
void find_team_loops(const ir::Inst& inst, std::set<const ir::Inst*>& found);

// A loop inside one that a team could share, which goes along the rows of the iteration's own data while that one goes
// down them. Or null.
const ir::Inst* find_loop_along_rows(const ir::Inst& shared, int host_depth);

// Whether one thread should take all its iterations.
bool is_short(const ir::Inst& loop);
bool has_long_loops(const ir::Region& region);

// Whether the loop has so few iterations that the device is better filled by the loops inside it.
bool is_short_around_long(const ir::Inst& loop);

}  // namespace ksc::gpu
