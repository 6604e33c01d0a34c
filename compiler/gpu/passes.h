// The passes that decide how a program runs on a GPU, in the order that they need.
#pragma once

#include "ir/pass.h"

namespace ksc::gpu {

// Inlines the calls inside loops, as a kernel makes none. Keeps: recursive calls, and those with hand-written rules.
bool inline_into_loops(const ir::Unit& unit);

// Makes one dense tensor of a literal whose rows are alike.
bool copy_literals(const ir::Unit& unit);

// Splits the rows of a product that is only normalised and used again, as in attention, so that memory stays linear.
bool tile_scores(const ir::Unit& unit);
// Moves the loop over those tiles outside the parallel loop around it.
bool lift_tiles(const ir::Unit& unit);

// Computes an element of a temporary again where it is read alone, so that no thread needs another's.
bool recompute_points(const ir::Unit& unit);

// Unrolls the loops of a few additions inside parallel ones, so that each has an address of its own.
bool unroll_additions(const ir::Unit& unit);

// Gives a nest of its own to an addition that many threads would make to one place, in which each place is a sum.
bool separate_sums(const ir::Unit& unit);

// Gives a nest of its own, along the rows, to an addition that would go down the columns of a matrix.
bool turn_columns(const ir::Unit& unit);

// Cuts a reduction down the columns of a matrix into bands of rows, so that threads go across them.
bool band_columns(const ir::Unit& unit);

// Makes one accumulator of those of a result's rows, where each is filled unless it is too long.
bool join_rows(const ir::Unit& unit);

// All the rest need bufferized code.

// Has entries take and give the cells of `Module::storage`, so that the host need not wait for those numbers.
bool pass_cells(const ir::Unit& unit);

// Arranges a perfect nest so that neighbouring threads touch neighbouring elements.
bool orient_nests(const ir::Unit& unit);

// Makes one loop of a nest that goes over all of some matrices, inside a parallel loop.
bool coalesce_axes(const ir::Unit& unit);

// Takes a few iterations of a sum over pairs together, so that they share their loads.
bool jam_pairs(const ir::Unit& unit);

// Where the size of a temporary depends on data, finds the largest before the loop, so that a kernel can be given room.
bool measure_sizes(const ir::Unit& unit);

// Encloses in kernels what the device is to run. Keeps on the host: what cannot run in a kernel, with a warning if it
// is a parallel loop.
bool make_kernels(const ir::Unit& unit);

// Has each team sum its own additions to a vector that the whole grid adds to, and merge them at the end.
bool keep_totals(const ir::Unit& unit);

// These stage rows in shared memory: those that a sequential loop goes along, those that are read again, and those that
// are written again.
bool stage_steps(const ir::Unit& unit);
bool stage_rows(const ir::Unit& unit);
bool stage_results(const ir::Unit& unit);

// These only annotate, and each needs those before it.

// Gives each temporary of a kernel its space.
bool place_temporaries(const ir::Unit& unit);

// Marks the additions in which two threads may meet.
bool mark_atomics(const ir::Unit& unit);

// Under `--deterministic`, sees that the order of those additions does not show.
bool order_additions(const ir::Unit& unit);

// Marks the accesses that move 16 bytes at a time.
bool pack_accesses(const ir::Unit& unit);

// Puts a barrier wherever one thread of a team may touch what another has.
bool place_barriers(const ir::Unit& unit);

// Says in remarks how threads map to loops, and where each temporary lives.
bool describe_kernels(const ir::Unit& unit);

}  // namespace ksc::gpu
