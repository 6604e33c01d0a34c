file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
ksc_add_test(passes_test SOURCES evaluate.cpp harness.cpp ${tests} LIBRARIES ksc_pipeline)
# Optimising the assertions takes longer than running them.
target_compile_options(passes_test PRIVATE -O0)
