ksc_add_stage(interp
  SOURCES
    algebra.cpp arithmetic.cpp assemble.cpp datum.cpp derivatives.cpp endless.cpp float_operations.cpp indexing.cpp
    interpreter.cpp loops.cpp machine.cpp primitives.cpp print.cpp random.cpp reverse_pass.cpp sparsity.cpp
    special_functions.cpp tape.cpp tensors.cpp
  DEPENDS support types value)
