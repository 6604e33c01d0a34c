set(source "${CMAKE_CURRENT_SOURCE_DIR}/../../examples/activations.ks")
set(exports)
foreach(name vrelu3 vrelu3_with_rule vgelu vtanh_gelu vsilu vmish)
  list(APPEND exports --export ${name} --export "[fwd ${name}]" --export "[rev ${name}]")
endforeach()
add_custom_command(OUTPUT activations.h
                   COMMAND ksc::ksc build "${source}" -o activations.h --optimize ${KSC_OPTIMIZE} ${exports}
                   DEPENDS "$<TARGET_FILE:ksc::ksc>" "${source}" VERBATIM)

add_executable(bench_activations main.cpp baselines.cpp generated.cpp activations.h)
target_include_directories(bench_activations PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(bench_activations PRIVATE -O3 -march=native)
target_link_libraries(bench_activations PRIVATE ksc::runtime benchmark::benchmark OpenMP::OpenMP_CXX fmt::fmt ksc_warnings)
# The baselines get the flags that help a compiler vectorise them without changing their results.
set_property(SOURCE baselines.cpp PROPERTY COMPILE_OPTIONS -fno-math-errno -fno-trapping-math
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)

if(KSC_BUILD_TESTS)
  add_test(NAME bench_activations COMMAND bench_activations --benchmark_min_time=0.0001)
endif()
