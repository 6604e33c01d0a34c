ksc_add_stage(ad
  SOURCES activity.cpp adjoints.cpp boundary.cpp derivatives.cpp differentiate.cpp forward.cpp forward_sweep.cpp
          kept_sums.cpp linear_calls.cpp partials.cpp primals.cpp reverse.cpp sums.cpp tracing.cpp
  DEPENDS transform)
