ksc_add_stage(analysis
  SOURCES access.cpp affine.cpp aliasing.cpp convolutions.cpp cost.cpp dependence.cpp guards.cpp idle.cpp interior.cpp
          liveness.cpp masks.cpp nest.cpp products.cpp ranges.cpp speculation.cpp state_uses.cpp supposition.cpp
          trip_counts.cpp updates.cpp value_numbering.cpp variance.cpp
  DEPENDS ir)
