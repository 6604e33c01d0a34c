ksc_add_stage(cpu
  SOURCES bufferize.cpp choose_lanes.cpp cost.cpp flip_triangles.cpp interior.cpp keep_values.cpp lane_analysis.cpp
          skip_clearing.cpp split_quotients.cpp staging.cpp threads.cpp vector_body.cpp vectorize.cpp work.cpp
  DEPENDS ir)
