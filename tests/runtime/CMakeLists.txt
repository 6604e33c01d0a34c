set(runtime_includes "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_SOURCE_DIR}/tests")
# More checks than these double the time to build.
set(sanitizers -fsanitize=address,shift,signed-integer-overflow -fno-sanitize-address-use-after-scope
               -fno-sanitize-recover=all)

add_library(simd_checks STATIC)
add_library(math_kernels STATIC)
target_link_options(simd_checks INTERFACE ${sanitizers})

# Compiles the vector code for one instruction set of simd_sets.h. All the sets link into the same programs, as an
# application's translation units may.
function(ksc_add_instruction_set name)
  add_library(simd_checks_${name} OBJECT simd_memory.cpp simd_narrow.cpp simd_operations.cpp)
  target_compile_options(simd_checks_${name} PRIVATE -Og ${sanitizers})
  add_library(math_kernels_${name} OBJECT math_kernels.cpp)
  foreach(library simd_checks math_kernels)
    target_compile_options(${library}_${name} PRIVATE ${ARGN})
    target_compile_definitions(${library}_${name} PRIVATE KS_TEST_SET=${name})
    target_include_directories(${library}_${name} PRIVATE ${runtime_includes})
    target_link_libraries(${library}_${name} PRIVATE ksc_warnings)
    target_link_libraries(${library} PRIVATE ${library}_${name})
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Without __SSE2__, the headers take the path of every other architecture.
  ksc_add_instruction_set(portable -march=x86-64 -U__SSE2__ -fno-sanitize=all)
  ksc_add_instruction_set(sse2 -march=x86-64)
  ksc_add_instruction_set(avx2 -march=x86-64-v3)
  ksc_add_instruction_set(avx512 -march=x86-64-v4)
else()
  ksc_add_instruction_set(portable)
endif()

ksc_add_test(simd_test SOURCES simd_test.cpp LIBRARIES simd_checks)
ksc_add_test(math_test SOURCES math_test.cpp LIBRARIES math_kernels)
# These two only report, and Catch is slow to optimise.
set_source_files_properties(simd_test.cpp math_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Run by scripts/maths/exhaustive.
add_executable(math_exhaustive EXCLUDE_FROM_ALL math_exhaustive.cpp)
target_include_directories(math_exhaustive PRIVATE ${runtime_includes})
target_compile_options(math_exhaustive PRIVATE -O3 -march=native)
target_link_libraries(math_exhaustive PRIVATE math_kernels ksc_warnings)
