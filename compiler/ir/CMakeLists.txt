ksc_add_stage(ir
  SOURCES builder.cpp builder_folding.cpp builder_regions.cpp call_graph.cpp facts.cpp inlining.cpp ir.cpp leaves.cpp
          linear.cpp op.cpp parse.cpp prim.cpp print.cpp rewriter.cpp tensors.cpp value.cpp verify.cpp walk.cpp
  DEPENDS support target types)
