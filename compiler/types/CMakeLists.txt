ksc_add_stage(types
  SOURCES builtins.cpp check.cpp check_body.cpp covering.cpp cpp_names.cpp declare.cpp derivation.cpp derive.cpp
          entry.cpp entry_batch.cpp entry_derivative.cpp entry_outline.cpp flatten.cpp function_builder.cpp
          function_table.cpp generic_builtins.cpp generics.cpp hints.cpp instances.cpp prune.cpp reach.cpp resolve.cpp
          specialize.cpp type.cpp type_names.cpp
  DEPENDS support syntax)
