ksc_add_stage(opt
  SOURCES check_nans.cpp collapse_deltas.cpp delinearize.cpp dissolve_accumulators.cpp hoist.cpp hoist_parts.cpp inline_calls.cpp
          inline_producers.cpp lift_adds.cpp linear_recursion.cpp merge_loops.cpp outline.cpp products.cpp prune.cpp running_maxima.cpp
          share_folds.cpp share_regions.cpp simplify.cpp sink.cpp stencils.cpp tail_calls.cpp unroll_recursion.cpp
          aliases/segment_folds.cpp aliases/sources.cpp aliases/sweeps.cpp aliases/trace_aliases.cpp
  DEPENDS transform)
