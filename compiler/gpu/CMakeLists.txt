ksc_add_stage(gpu
  SOURCES inline_into_loops.cpp kernel.cpp loops.cpp make_kernels.cpp obstacles.cpp kernel_builder.cpp memory.cpp
  DEPENDS transform)
