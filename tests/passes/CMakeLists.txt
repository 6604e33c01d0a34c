ksc_add_test(passes_test SOURCES passes_test.cpp LIBRARIES ksc_opt ksc_cpu)
