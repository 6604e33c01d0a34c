ksc_add_stage(value SOURCES layout.cpp reader.cpp value.cpp writer.cpp DEPENDS support types)
