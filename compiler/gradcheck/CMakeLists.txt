ksc_add_stage(gradcheck SOURCES compare_slopes.cpp finite_difference.cpp DEPENDS data)
