ksc_add_stage(lower
  SOURCES expressions.cpp layer_stacks.cpp loops.cpp lower.cpp primitives.cpp rearrangements.cpp structural.cpp
          term.cpp
  DEPENDS ir types)
