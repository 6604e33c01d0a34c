// The passes that keep a program's meaning and its form: functional, with accumulators. All but those marked "after
// differentiation" also keep its derivatives.
#pragma once

#include "ir/pass.h"

namespace ksc::opt {

// Removes the instructions, and the results of loops and branches, that nothing needs.
bool remove_dead_code(const ir::Unit& unit);
// The same, and also the parameters and results of functions. Needs: the unit is the whole module.
bool prune_signatures(const ir::Unit& unit);

// Moves regions that are nested very deeply into functions, so that a pass may spend time in proportion to depth.
bool outline_deep_regions(const ir::Unit& unit);
// Inlines small functions and those with few callers. Keeps: calls of functions with hand-written rules.
bool inline_calls(const ir::Unit& unit);

// Turns tail calls into loops. The first does so only where a loop also has the cheaper derivative.
bool loop_simple_tail_calls(const ir::Unit& unit);
bool loop_tail_calls(const ir::Unit& unit);
// Turns a function of scalars that calls itself at one place into a loop down and a loop back up.
bool loop_linear_recursion(const ir::Unit& unit);

// Builds every function again, so that the builder folds, shares and hoists with all that is now known.
bool simplify(const ir::Unit& unit);
// Runs a loop, a call or a branch once where an equal one is in scope, and fills equal accumulators once.
bool share_regions(const ir::Unit& unit);
// Hands costly Floats from a branch to the later ones on the same condition, which would compute them again.
bool share_branches(const ir::Unit& unit);
// Gives each row of a small Jacobian a function of its own to differentiate.
bool unroll_rows(const ir::Unit& unit);
// Runs a fold once where a later one takes the same steps and only stores more of them.
bool share_folds(const ir::Unit& unit);
// Multiplies by the reciprocal of a constant where the quotient only feeds approximate functions.
bool relax_divisions(const ir::Unit& unit);
// After differentiation: drops kStopGradient, kSurrogate and the checkpoints that hold no tensors.
bool erase_derivative_marks(const ir::Unit& unit);
// After differentiation: makes the first operation that turns numbers into NaN a run-time error.
bool check_nans(const ir::Unit& unit);

// Moves out of a loop what does not vary in it, and turns checks of affine indices into checks of their two ends.
bool hoist_invariants(const ir::Unit& unit);
// The same, and also the loads that need a branch around them. It comes last, as the branches hide them from others.
bool hoist_loads(const ir::Unit& unit);
// Moves a loop into the one branch that uses its results.
bool sink_loops(const ir::Unit& unit);
// Runs only the one step of a loop that adds anything but zeros, where its index says which.
bool collapse_deltas(const ir::Unit& unit);
// Sums what a loop or a branch adds at one address, and adds it once, afterwards.
bool lift_adds(const ir::Unit& unit);
// Replaces an accumulator by the results of the loops that fill it, where iteration i adds only to row i.
bool dissolve_accumulators(const ir::Unit& unit);

// Takes apart the tensors whose size is a small constant: it unrolls the loops over them, and has loops and branches
// pass on their elements.
bool unroll_small(const ir::Unit& unit);

// See Note [Updates] in analysis/updates.h.
// Stores a tensor of tensors densely, where each row that is put into it has the size of the others.
bool densify_updates(const ir::Unit& unit);
// Frees a loop of the states that it only adds to, or of which each step changes its own slice. With none left it is
// parallel.
bool parallelize(const ir::Unit& unit);
// Makes a plain addition of each kAccumulate.
bool settle_totals(const ir::Unit& unit);
// Moves each kSet down to its first use, so that what reads the old version comes before it.
bool delay_updates(const ir::Unit& unit);

// Computes an element where it is read instead of storing it, if it is read once or is only a view of other elements.
bool inline_producers(const ir::Unit& unit);
// Joins parallel loops of one length, if one reads what the other makes in the same iteration or both read one tensor.
bool merge_loops(const ir::Unit& unit);

// These come just before differentiation, so that passing a tensor on costs its reverse nothing. See Note [Aliases].
// Cuts a fold that rebuilds a tensor at only some of its steps into runs of steps that do not.
bool segment_folds(const ir::Unit& unit);
// Reads from the tensor that a branch, a loop or a call has picked, instead of from its result.
bool trace_aliases(const ir::Unit& unit);

// These come after differentiation, and leave work for the passes above.
// Settles which matrices go to a library: none on a GPU. A parallel loop gets a version in which all are small.
bool choose_libraries(const ir::Unit& unit);
// Inlines a small function whose recursion branches into itself, as most of its calls do next to nothing.
bool unroll_recursion(const ir::Unit& unit);
// Splits a loop that divides its index by the length of a row into a loop over rows and one along them.
bool delinearize(const ir::Unit& unit);
// Makes one reduction of a maximum and the sums of exponentials that it shifts. See Note [Running maximum].
bool fuse_running_maxima(const ir::Unit& unit);
// As `inline_producers`, for a whole nest that is read under branches or through an update of one element. Before
// differentiation, that would have the reverse of a stencil repeat the work for each of its points.
bool inline_nests(const ir::Unit& unit);
// Finds outside a loop those results of an inner loop that do not vary in it.
bool hoist_parts(const ir::Unit& unit);
// Gives the overlapping additions of a stencil's reverse loops of their own, in which each element is a sum.
bool split_stencils(const ir::Unit& unit);
// Moves a fold outside the parallel loop around it, where that loop and two inside the fold make a matrix product.
bool batch_folds(const ir::Unit& unit);
// Replaces matrix products by kContract. A product inside a nest that has others may take a second run.
// For a GPU they leave the parallel loops around them too, which become batch axes.
bool extract_products(const ir::Unit& unit);

}  // namespace ksc::opt
