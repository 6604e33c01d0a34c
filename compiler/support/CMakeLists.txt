ksc_add_stage(support
  SOURCES cpp_identifier.cpp diagnostics.cpp files.cpp read_bytes.cpp signals.cpp source.cpp spelling.cpp utf8.cpp)
