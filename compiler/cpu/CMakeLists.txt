ksc_add_stage(cpu
  SOURCES block_products.cpp bufferize.cpp choose_lanes.cpp flip_triangles.cpp interchange.cpp keep_values.cpp
          lane_analysis.cpp place_buffers.cpp skip_clearing.cpp split_quotients.cpp staging.cpp threads.cpp
          tile_products.cpp vector_body.cpp vectorize.cpp
  DEPENDS transform)
