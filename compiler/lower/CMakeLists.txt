ksc_add_stage(lower
  SOURCES expressions.cpp functions.cpp layer_stacks.cpp loops.cpp primitives.cpp rearrangements.cpp structural.cpp term.cpp
  DEPENDS ir types)
