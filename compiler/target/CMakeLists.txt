ksc_add_stage(target SOURCES tuning.cpp DEPENDS support)
