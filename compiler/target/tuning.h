// Every threshold that a pass decides by. Any values give right code; these give fast code on the benchmarks.
// Costs and work are in scalar additions. So is the size of a loop's body, at one trip for each loop in it; that of a
// function is in instructions.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ksc {

struct Tuning {
  // Of passes that repeat until nothing changes. Each round reaches one level deeper into the nests.
  int most_rounds = 24;

  struct Costs {
    double call = 40;
    double product_term = 1.0 / 32;  // A multiplication and an addition in the CPU's product kernel.
    double assumed_trips = 32;       // Of a loop whose count is not known.
    double rematerialised = 7;       // What costs more than this is stored rather than computed again.
    double stored_element = 5;       // A store and a load, even in the first-level cache.
  } costs;

  // These bound the text that the C++ compiler is given, whose time grows faster than a function does.
  struct Inlining {
    std::size_t always = 100;
    std::size_t growth_per_function = 1500;
    std::size_t growth_for_updates = 15'000;  // A call that stays would copy the tensor.
    std::size_t largest = 10'000;
    std::size_t crowded_caller = 600;  // Each of its loops will become several.
    std::size_t call_size = 20;
    std::size_t maths_size = 6;
    int deepest = 24;
    int deepest_in_kernel = 48;
    int deepest_region = 32;   // Deeper ones are outlined, so that a pass may take time in proportion to depth.
    int into_itself = 200;     // For all the copies of one level of a recursion.
    double descent_step = 40;  // A recursion that becomes loops takes its way down three times.
  } inlining;

  struct Fusion {
    int window = 400;  // How far back a loop looks for a partner, which keeps the pass linear.
    // A producer is a view if finding an element is about as cheap as loading it.
    int view_steps = 12;
    int view_loads = 2;
    // Each link of a chain of producers is copied with all those before it. One that grows more waits a round.
    std::size_t free_growth = 200;
    std::size_t growth_factor = 4;
    std::size_t point_adds = 4;  // When an accumulator dissolves, each costs a comparison for every element.
    std::int64_t longest_literal = 32;
  } fusion;

  // Tensors whose size is a small constant become their elements.
  struct Small {
    std::int64_t longest_made = 6;  // A longer one may be better off in the lanes of a vector.
    std::int64_t most_elements = 16;
    std::size_t largest_unrolled = 1500;
    std::int64_t most_directions = 4;  // Each direction of a forward derivative gets its own copy of the function.
  } small;

  struct Recurrences {
    std::int64_t longest_lag = 3;  // A loop carries along what it wrote this many steps back, if it reads that.
    // In additions for each step: the price of passing a value between two loops, and the saving that is worth those.
    double stored_value = 2;
    double least_gain = 8;
  } recurrences;

  struct Library {
    std::int64_t largest_own = 24;  // Up to here, the prelude's own loops beat the start of a blocked factorisation.
    // A batch of matrices of each of these sizes gets a loop of its own, unless that is a large loop.
    std::int64_t fewest_rows = 2;
    std::int64_t most_rows = 4;
    double largest_versioned_body = 600;
  } library;

  struct Aliases {
    std::int64_t small_axis = 16;   // An adjoint this short costs nothing to carry.
    std::size_t most_sources = 16;  // A read becomes a branch for each.
  } aliases;

  struct Products {
    // One that is known to be this narrow or this small is better off fused with its neighbours.
    std::int64_t narrow = 8;
    double least_work = 32 * 32 * 32;
    // Each tile packs the other operand anew, so tiles grow with it until that no longer shows.
    std::int64_t shortest_tile = 128;
    std::int64_t longest_tile = 512;
    std::int64_t long_row = 1024;  // A thin operand this long is cheap to pack, beside a tile of rows that long.
    std::int64_t tile_elements = 1 << 25;  // But a tile of very long rows is cut, down to one row.
    std::int64_t block_terms = 4096;       // How much of a computed operand is stored at a time.
  } products;

  struct Convolutions {
    std::int64_t fewest_filters = 4;    // Fewer do not repay the copy of each window.
    std::int64_t tile_positions = 256;  // The windows of so many stay in the second-level cache.
  } convolutions;

  struct Nests {
    std::int64_t interchanged_rows = 8;  // As many streams as the prefetcher follows well.
    std::int64_t few_rows = 64;          // A column of this many stays in the cache.
    std::int64_t widest_border = 64;     // How far from an end of a loop a test still counts as the border's.
    std::int64_t longest_slide = 4;      // Windows that are further apart than this seldom overlap.
    std::int64_t shortest_row = 3;       // Shorter rows of a flat loop are not worth a loop each.
    std::int64_t running_tile = 16384;   // It stays in the second-level cache between two passes.
    std::int64_t staged_rows = 32;  // Of a padded copy at a time. The window's height is copied again for each tile.
    std::int64_t longest_prefetched = 1 << 15;  // A few such rows fit the second-level cache beside those in use.
    std::size_t most_prefetched = 4;            // More streams fill the queue of misses.
    int jammed = 4;
  } nests;

  struct Lanes {
    double per_lane_access = 3;  // In a gather, a scatter or a strided access.
    double staged_access = 10;   // For all the lanes.
    double further_lookup = 4;   // How many times as much a second row that is looked up costs.
    double across_lanes = 8;     // One sum of the lanes of a vector.
    double loop_set_up = 16;     // Finding the tail and its mask, and waiting for the loop before.
    double stalled_addition = 48;
    // A choice is tried with unknown counts at each of these.
    double short_trips = 3;
    double long_trips = 128;
    double outermost_trips = 256;
    double longest_trips = 2048;  // Of a staged row, which by then has no set-up to save.
    // What a nest may lose to have one body rather than two. It must if it is a small part of the work, or very large.
    double bearable_loss = 1.6;
    double bearable_staged_loss = 1.25;  // Long rows lose more by staging than the model says.
    double worthwhile_gain = 1.6;        // Of a second body.
    double least_share = 0.05;
    double largest_copied_body = 400;
    double largest_peeled_body = 150;  // Of a loop that is copied more than twice, or inside a vector loop.
    int registers = 4;                 // At once, to hide the latency of a sum.
    double light_body = 12;            // A heavier one hides it anyway.
    double heavy_step = 60;            // Of a recurrence. Two registers of these fill the processor's window.
    double cheap_branch = 24;          // It is run under a mask even if no lane takes it.
    std::int64_t longest_prefix = 8;   // Of a row that is read at constant places, and kept in registers.
    std::int64_t staged_block = 16;    // A cache line of each row.
    std::int64_t shortest_staged = 2;
    std::int64_t repeats_to_transpose = 4;  // Staging a matrix fewer times is as quick as a copy of it.
  } lanes;

  struct Threads {
    double work_per_chunk = 10'000;
    double least_chunks = 8;  // Less work does not repay waking a thread.
    std::int64_t most_chunks = 256;
    // With 32-bit Floats, the chunks' copies of an accumulator also keep a long sum accurate, so more are better.
    std::int64_t most_narrow_copies = 4096;
    // Copies are merged one at a time, so they must be a small part of the work, or else be only one.
    double work_per_copied_element = 32;
    double least_work_per_copied_element = 4;
    // Past this many copies, more gain little, and must be a smaller part still.
    double enough_copies = 16;
    double work_per_further_element = 128;
    double elements_per_box = 256;  // As many as take the time of its allocation.
  } threads;

  struct Emission {
    std::int64_t recursive_stack_elements = 8;  // A recursive function's frame must stay small.
    std::int64_t longest_unrolled = 4;
    // A large function has its large nests set apart, for the C++ compiler's sake.
    int large_function = 400;
    int large_nest = 60;
    std::size_t least_unit = 400;           // In lines. Fewer do not repay starting a compiler.
    std::int64_t longest_plain_sum = 1024;  // A longer one would lose digits in 32 bits.
    double uninterrupted_work = 1e6;        // About a millisecond.
  } emission;

  struct Kernels {
    double work_of_one_team = 1 << 18;   // For each step of a loop. A block does this in the time of a few launches.
    double work_without_blas = 1 << 23;  // Steps that run side by side need larger products to be worth a call each.
    std::int64_t longest_unshared = 4;
    std::int64_t shortest_shared_row = 32;  // Of a matrix in an iteration. Threads take shorter rows whole.
    double repeated_by_grid = 64;           // What an outer loop does before the inner one, each team repeats.
    double rematerialised = 256;            // The most that kernels repeat to spare the host a wait.
    std::size_t most_queued = 64;           // Each adds to a kernel's parameters, which have a limit.
    double largest_packed_body = 600;       // It is copied for each element of a pack.
    double largest_jammed_body = 200;
    double heaviest_staged_step = 128;  // A team repeats each step of a loop whose rows it stages.
    std::int64_t staged_steps = 128;
    double staging_threads = 8;         // Their packs fill a cache line.
    std::int64_t longest_staged = 512;  // Of a row whose length depends on data.
    std::int64_t reusing_rows = 8;      // One team takes this many that share an operand's row.
    std::int64_t transposed_tile = 32;  // A warp moves a row of it at a time.
    std::int64_t iterations_per_total =
        16;  // Of a light kernel, so that its teams' totals are a small part of its data.
    // A tile of scores, over the whole batch, stays in the second-level cache unless it would have too few rows.
    std::int64_t tile_of_scores = 1 << 22;
    std::int64_t fewest_rows_of_scores = 256;
    // A sum down columns is cut into bands until it has that many threads, but each sums a number in this range.
    std::int64_t threads_for_bands = 1 << 17;
    std::int64_t shortest_band = 64;
    std::int64_t longest_band = 1024;
  } kernels;
};

extern const Tuning tuning;

}  // namespace ksc
