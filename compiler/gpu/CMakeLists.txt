ksc_add_stage(gpu
  SOURCES atomics.cpp band_columns.cpp barriers.cpp coalesce_axes.cpp copy_literals.cpp describe_kernels.cpp
    inline_into_loops.cpp jam_pairs.cpp join_rows.cpp keep_totals.cpp kernel.cpp kernel_builder.cpp loops.cpp
    make_kernels.cpp measure_sizes.cpp obstacles.cpp orient_nests.cpp packs.cpp pass_cells.cpp place_temporaries.cpp
    recompute_points.cpp separate_sums.cpp site.cpp stage_results.cpp stage_rows.cpp stage_steps.cpp tile_scores.cpp
    turn_columns.cpp unroll_additions.cpp
  DEPENDS transform)
