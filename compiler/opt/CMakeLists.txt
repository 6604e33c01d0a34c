ksc_add_stage(opt
  SOURCES check_nans.cpp choose_libraries.cpp collapse_deltas.cpp delay_updates.cpp delinearize.cpp densify_updates.cpp
          dissolve_accumulators.cpp erase_marks.cpp hoist.cpp hoist_parts.cpp inline_calls.cpp inline_producers.cpp
          lift_adds.cpp linear_recursion.cpp merge_loops.cpp outline.cpp parallelize.cpp products.cpp prune.cpp
          relax_divisions.cpp running_maxima.cpp settle_totals.cpp share_branches.cpp share_folds.cpp share_regions.cpp
          simplify.cpp sink.cpp stencils.cpp tail_calls.cpp unroll_recursion.cpp unroll_rows.cpp unroll_small.cpp
          aliases/segment_folds.cpp aliases/sources.cpp aliases/sweeps.cpp aliases/trace_aliases.cpp
  DEPENDS transform)
