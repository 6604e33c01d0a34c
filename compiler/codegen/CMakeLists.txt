ksc_add_stage(codegen
  SOURCES
    body.cpp context.cpp cpu_body.cpp emit.cpp exports.cpp externals.cpp interrupts.cpp plugin.cpp products.cpp
    public_types.cpp scalars.cpp statements.cpp storage.cpp
    c_interface.cpp c_signature.cpp result_sizes.cpp
    cuda/host.cpp cuda/kernel.cpp
  DEPENDS ir gpu types)
