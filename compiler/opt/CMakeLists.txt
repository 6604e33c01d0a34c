ksc_add_stage(opt
  SOURCES check_nans.cpp collapse_deltas.cpp dissolve_accumulators.cpp hoist.cpp inline_calls.cpp inline_producers.cpp lift_adds.cpp
          linear_recursion.cpp merge_loops.cpp outline.cpp prune.cpp share_folds.cpp share_regions.cpp simplify.cpp sink.cpp
          tail_calls.cpp unroll_recursion.cpp
          aliases/segment_folds.cpp aliases/sources.cpp aliases/sweeps.cpp aliases/trace_aliases.cpp
          nests/batch_folds.cpp nests/block_products.cpp nests/blocks.cpp
          nests/extract_products.cpp nests/find_products.cpp nests/hoist_parts.cpp nests/interchange.cpp
          nests/path.cpp nests/product_layout.cpp nests/product_operands.cpp nests/splitter.cpp nests/stencils.cpp
          nests/tile_products.cpp nests/triangles.cpp
  DEPENDS ir)
