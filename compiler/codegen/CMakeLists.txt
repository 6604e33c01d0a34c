ksc_add_stage(codegen
  SOURCES
    body.cpp context.cpp contractions.cpp cpu_body.cpp emit.cpp exports.cpp externals.cpp interrupts.cpp plugin.cpp
    public_types.cpp record_structs.cpp scalars.cpp statements.cpp units.cpp variables.cpp
    binding.cpp c_interface.cpp c_signature.cpp result_sizes.cpp
    cuda/host.cpp cuda/kernel.cpp
  DEPENDS ir gpu types)
