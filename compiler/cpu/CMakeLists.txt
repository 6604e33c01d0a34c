ksc_add_stage(cpu
  SOURCES block_products.cpp bufferize.cpp choose_lanes.cpp coalesce_rows.cpp distribute_folds.cpp flatten_ragged.cpp
          flip_triangles.cpp hoist_transposes.cpp interchange.cpp jam_loops.cpp keep_values.cpp lane_analysis.cpp
          lane_builder.cpp narrow_elements.cpp narrow_rows.cpp place_buffers.cpp place_updates.cpp prefetch_rows.cpp
          rematerialize.cpp row_sizes.cpp skip_clearing.cpp stage_windows.cpp threads.cpp tighten_bounds.cpp
          tile_products.cpp unfold_windows.cpp vector_body.cpp vectorize.cpp
  DEPENDS transform)
