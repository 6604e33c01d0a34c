// Permutation: a statement leaves its nest, by Note [Distribution], and gets the same loops in another order.
#pragma once

#include "transform/distribute.h"

namespace ksc::transform {

// The statement at the end of a path, while new loops are opened around it.
class Statement {
 public:
  using Body = std::function<void()>;

  // `inputs` are the values that it needs.
  Statement(Distribution& from, const Path& path, ir::ValueSpan inputs);

  // Opens these loops of the path, from the outside in. Those that `is_short` holds of are marked so.
  void enter(std::span<const ir::Inst* const> loops, const Body& body,
             const std::function<bool(const ir::Inst&)>& is_short = {});
  // Gives a loop's index a value some other way.
  void set_index(const ir::Inst& loop, ir::Value index) { indices_[loop.index()] = index; }
  // The new value of an index that has one, or of anything from outside the nest.
  ir::Value map(ir::Value old) const { return from_.holds(old) ? indices_.at(old) : from_.outside.map(old); }

  // Runs the old iteration up to the statement, through its branches and checks. Needs: every index has a value.
  void run(const std::function<void(Distribution::Copier&)>& statement);

 private:
  Distribution& from_;
  const Path& path_;
  Distribution::Slice slice_;
  ir::ValueMap<ir::Value> indices_;
};

// What an addition needs, given its target.
ir::Values inputs_of(const ir::Inst& add, const analysis::Access& target);

// For a path that ends in a kAddTo, to a tensor from outside the nest.
void permute(Distribution& from, const Path& path, const Loops& order,
             const std::function<bool(const ir::Inst&)>& is_short = {});

}  // namespace ksc::transform
