ksc_add_stage(ad
  SOURCES activity.cpp adjoints.cpp differentiate.cpp forward.cpp forward_sweep.cpp linear_calls.cpp partials.cpp primals.cpp reverse.cpp
  DEPENDS transform)
