ksc_add_stage(format SOURCES format.cpp layout.cpp tree.cpp DEPENDS support syntax)
