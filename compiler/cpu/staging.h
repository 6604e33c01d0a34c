// Note [Staged rows]
//
// Where each lane goes along a row of its own, an inner loop would touch memory a lane at a time. Instead it runs in
// short blocks, and each block of the rows passes through a buffer that has the lanes innermost. Whole registers are
// transposed on the way, which is several times faster.
#pragma once

#include "cpu/lane_analysis.h"

namespace ksc::cpu {

// The loads, stores and additions of an inner loop that are to be staged. Every iteration makes each of them.
std::vector<const ir::Inst*> find_staged_accesses(const ir::Inst& loop, const LaneAnalysis& lanes);

}  // namespace ksc::cpu
