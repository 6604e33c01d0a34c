// The passes that decide how a program runs on a CPU, in the order that they need. None of what they make can be
// differentiated or fused.
#pragma once

#include "ir/pass.h"

namespace ksc::cpu {

// Makes a matrix product of a convolution over channels, and of each half of its reverse.
bool unfold_windows(const ir::Unit& unit);

// Moves what does not wait for the step before out of a fold along a row, into parallel loops.
bool distribute_folds(const ir::Unit& unit);

// Has a nest that goes down the columns of a matrix go along a few rows at a time.
bool interchange_loops(const ir::Unit& unit);

// Splits the outermost loop around a matrix product into tiles.
bool tile_products(const ir::Unit& unit);

// Keeps the loops along each row of a tile to the hull of a mask, if they do nothing outside it.
bool narrow_rows(const ir::Unit& unit);

// Tiles a long sum, where a matrix product would store an operand along all of it.
bool block_products(const ir::Unit& unit);

// Has the windows of a padded convolution read a padded copy.
bool stage_windows(const ir::Unit& unit);

// Has a sum run only over the iterations that its guards let through, or tests them outside it.
bool tighten_bounds(const ir::Unit& unit);

// Runs a loop over the indices after an outer one from its far end.
bool flip_triangles(const ir::Unit& unit);

// Computes a cheap element again where it is read, if the loop that would store it also reduces.
bool rematerialize(const ir::Unit& unit);

// Stores a costly function's values where a later loop would find them again.
bool keep_costly_values(const ir::Unit& unit);

// Gives each chain of updates one buffer, and copies what has to outlast a write. See Note [Updates].
bool place_updates(const ir::Unit& unit);

// Turns each stacked output and literal into an allocation and stores. A row is made in its place in the matrix.
bool bufferize(const ir::Unit& unit);

// Gives the tensors that entries take and give the elements of `Module::storage`. See Note [Narrow elements].
// Needs: the module is bufferized.
bool narrow_elements(const ir::Unit& unit);

// Lays each ragged tensor out as offsets and one flat tensor, where its rows' sizes are known before they are made.
// Entries then take those parts. See Note [Flat ragged tensors] in ir/ragged.h.
bool flatten_ragged(const ir::Unit& unit);

// Makes one loop of a nest that does the same to each scalar of a flat ragged tensor.
bool coalesce_rows(const ir::Unit& unit);

// Has the first loop that adds to every element of an accumulator store instead, so that nothing need clear it.
bool skip_clearing(const ir::Unit& unit);

// The same where only the sizes tell whether the loop covers it. If not, it is cleared after all.
bool clear_only_gaps(const ir::Unit& unit);

// The same for a matrix product that covers the whole of one.
bool store_products(const ir::Unit& unit);

// Unrolls and jams a loop whose iterations read the same windows.
bool jam_loops(const ir::Unit& unit);

// Marks, in each nest, the parallel loops that it is cheapest to spread over SIMD lanes. Where that turns on the sizes,
// the nest is copied and chooses when it runs.
bool choose_lanes(const ir::Unit& unit);

// Transposes a matrix ahead of a loop, each step of which would stage its rows again.
bool hoist_transposes(const ir::Unit& unit);

// Cuts each outermost parallel loop into chunks for threads. The cuts depend on the sizes alone, and the chunks are
// combined in order, so the number of threads changes no bit of any result.
bool spread_over_threads(const ir::Unit& unit);

// Has a loop over rows fetch the next ones meanwhile, if it looks them up or makes several passes over each.
bool prefetch_rows(const ir::Unit& unit);

// Rewrites the marked loops: branches become masks, and a masked loop takes the tail.
bool vectorize(const ir::Unit& unit);

// Gives each allocation its space: the stack or the arena, unless it outlives its region.
bool place_buffers(const ir::Unit& unit);

}  // namespace ksc::cpu
