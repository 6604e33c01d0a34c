// Permutation: a statement gets the same loops in another order. Unless it is all that they do, it leaves its nest
// first, by Note [Distribution].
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

  void drop_checks() {
    std::erase_if(slice_, [](const ir::Inst* inst) { return inst->op == ir::Op::kCheck; });
  }
  // Runs the old iteration up to the statement, through its branches and checks. Needs: every index has a value.
  void run(const std::function<void(Distribution::Copier&)>& statement);
  // The same, to find one of its inputs. That is zero where the branches go another way.
  ir::Value find(ir::Value input);

 private:
  ir::Values descend(Distribution::Copier& copier, std::span<const Enclosure> path,
                     const ir::Builder::MakeRegion& statement, const ir::Values& otherwise);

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

// The loops from this one inwards that only sum what the next does, apart from arithmetic and loads, and whose counts
// are known before it.
Loops nested_sums(const ir::Inst& outermost);

// These are for a perfect nest: each loop yields the totals of the next, and what else it does can be repeated.
// Runs one iteration, whose indices have been bound, and gives its yields.
ir::Values iterate_nest(ir::Rewriter& rewriter, const Loops& nest);
void permute_nest(ir::Rewriter& rewriter, const Loops& nest, const Loops& order);

}  // namespace ksc::transform
