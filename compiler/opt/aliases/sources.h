// Which other tensors the result of a branch, a loop or a call may be.
#pragma once

#include <optional>

#include "opt/aliases/sweeps.h"

namespace ksc::opt {

// Note [Aliases]
//
// A fold that swaps or picks tensors moves only pointers. But its reverse would carry an adjoint for each of them, and
// adding one element to that takes a new tensor at every step. So before it is differentiated, such an alias is
// replaced by a tag that says which of its sources it is, and an element is read from the source itself:
//
//   loop n { i, a = x:                           loop n { i, tag = 0:
//     t = a[i]                                     t = if tag == 0 { x[i] } else { y[i] }
//     yield if c { y } else { a } }                yield c ? 1 : tag }
//
// The sources were made outside the loop, and so have accumulators there. An alias of a row also keeps the row's
// position. One that is sometimes a new tensor is a source of its own, which is empty at other times.
struct Sources {
  ir::Values outer;  // In order of creation. The alias is one of these, or lies in it under some leading indices.
  bool has_own = false;

  friend bool operator==(const Sources&, const Sources&) = default;
};

// Finds the aliases that are worth tracing: those that are made more often than one of their sources, and not swept.
class Aliases {
 public:
  Aliases(const ir::Unit& unit, std::vector<ir::FunctionId> functions);

  bool any() const { return !traced_.empty(); }
  const Sweeps& sweeps() const { return *sweeps_; }
  // Null unless the value is itself a traced alias.
  const Sources* find(ir::Value value) const;
  // The traced alias that the value is or is a view of, if there is one.
  ir::Value base_of(ir::Value view) const;
  // All that any tensor may be, with an alias standing for its own source.
  ir::Values roots_of(ir::Value tensor) const;
  // The parameters that a result may be. Nothing if callers are not to trace it.
  std::optional<Sources> of_result(ir::FunctionId function, std::size_t position) const;
  // The sources of the rows that a sequential loop stacks, if it made none of them.
  std::optional<Sources> of_rows(ir::Value stack) const;

 private:
  Sources outside(ir::ValueSpan tensors, int depth) const;
  Sources parameters_of(ir::FunctionId function, std::size_t position) const;
  void grow(ir::Value alias, const Sources& more);
  void propagate(const ir::Region& region, int loops);
  void propagate_through(const ir::Inst& inst);
  void propagate_through_call(const ir::Inst& call);
  bool repeats(ir::Value alias, const Sources& sources) const;
  bool is_worth_tracing(ir::Value alias) const;
  bool reject(const std::function<bool(ir::Value)>& test);
  void solve();

  ir::Module& module_;
  const ir::CallGraph& graph_;
  std::vector<ir::FunctionId> functions_;
  std::optional<Sweeps> sweeps_;
  ir::ValueMap<Sources> traced_;
  ir::ValueSet rejected_;
  ir::ValueMap<int> loops_around_;  // A parameter of a function that is called has -1.
  bool has_grown_ = false;
};

}  // namespace ksc::opt
