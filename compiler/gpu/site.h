// A kernel as the passes that follow `make_kernels` see it.
#pragma once

#include "analysis/access.h"
#include "ir/pass.h"

namespace ksc::gpu {

struct Site {
  // `depth` is that of the region which holds the kKernel.
  Site(const ir::Inst& inst, int depth);

  const ir::Inst& kernel;
  const int host_depth;
  const std::vector<analysis::Touch> touches;
  analysis::Loops grid;  // Outermost first.

  // What a team runs for one iteration of the grid.
  const ir::Region& iteration() const { return grid.empty() ? kernel.body() : grid.back()->body(); }
  // Whether it comes from the host.
  bool is_given(ir::Value value) const { return !value.is_constant() && value.depth() <= host_depth; }
  // Whether it may differ from one iteration of the grid to another.
  bool is_in_grid(ir::Value value) const { return !grid.empty() && analysis::is_inside(value, *grid.front()); }
};

void for_each_kernel(const ir::Function& function, const std::function<void(ir::Inst& kernel, const Site&)>& visit);
// For a pass that only annotates.
bool annotate_kernels(const ir::Unit& unit, const std::function<void(ir::Inst& kernel, const Site&)>& annotate);

// Has `plan` add to a Plan for each kernel of a function, and a `Rewrite(builder, plan)` carry out one that is not
// empty.
template <class Rewrite, class Plan>
bool rewrite_kernels(const ir::Unit& unit, void (*plan)(const Site&, Plan&)) {
  return ir::rewrite_by_plan<Rewrite>(unit, [&](const ir::Function& function) {
    Plan planned;
    for_each_kernel(function, [&](ir::Inst&, const Site& site) { plan(site, planned); });
    return planned;
  });
}

// The loop around the access that a team divides, or null.
const ir::Inst* team_loop_of(const analysis::Touch& touch);

// The reference that the tensor was frozen from, or else the tensor.
ir::Value unfrozen(ir::Value tensor);

}  // namespace ksc::gpu
