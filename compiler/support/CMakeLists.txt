ksc_add_stage(support SOURCES cpp_identifier.cpp diagnostics.cpp read_bytes.cpp source.cpp spelling.cpp utf8.cpp)
