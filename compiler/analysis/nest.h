// Where a statement stands in a loop nest.
#pragma once

#include <functional>

#include "ir/ir.h"

namespace ksc::analysis {

// One of the regions around a statement.
struct Enclosure {
  const ir::Inst* owner;
  const ir::Region* region;
  ir::Inst* child;  // The statement, or the instruction that holds it. Null for the region's yields.

  bool is_loop() const { return owner->op == ir::Op::kLoop; }
  bool is_parallel() const { return owner->is_parallel(); }
  bool is_then() const { return region == &owner->body(); }
  std::span<ir::Inst* const> before_child() const;
};

// Both go from the outside in.
using Path = std::vector<Enclosure>;
using Loops = std::vector<const ir::Inst*>;

Loops loops_of(std::span<const Enclosure> path);
// Those that guard the statement.
std::vector<const ir::Inst*> checks_on(std::span<const Enclosure> path);

// Needs: the value is in scope in the loop's body.
inline bool is_inside(ir::Value value, const ir::Inst& loop) { return value.depth() >= loop.index().depth(); }

// Whether the outer loop yields just the inner one's results, and reduces them as that does.
bool continues_reductions(const ir::Inst& outer, const ir::Inst& inner);
// How many loops deep it goes.
int loop_depth(const ir::Region& region);

// Visits each instruction inside a region of an instruction, and then that region's yields, in the order that they run.
void for_each_statement(const ir::Inst& root, const std::function<void(const Path&)>& visit);
void for_each_statement(const ir::Function& function, const std::function<void(const Path&)>& visit);

}  // namespace ksc::analysis
