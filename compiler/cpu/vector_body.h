#pragma once

#include "cpu/lane_analysis.h"
#include "ir/rewriter.h"

namespace ksc::cpu {

// Consecutive iterations that fill some registers.
struct LaneGroup {
  int registers;
  ir::Value first;
  ir::Value mask;  // For each register. Plain `true` stands for all lanes.
};

// Copies the loop's body for the group, and gives what it yields, joined across the registers.
ir::Iteration copy_in_lanes(ir::Builder& builder, ir::Rewriter& outside, const ir::Inst& loop,
                            const LaneAnalysis& analysis, LaneGroup group);

}  // namespace ksc::cpu
