ksc_add_stage(transform
  SOURCES contract.cpp contract_operands.cpp distribute.cpp fuse.cpp peel.cpp permute.cpp permute_fold.cpp skew.cpp
          slice_state.cpp speculate.cpp split.cpp stage.cpp tile.cpp unfold.cpp unroll_and_jam.cpp
  DEPENDS analysis)
