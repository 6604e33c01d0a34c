# Only on request, since they need Clang's libFuzzer: scripts/fuzz builds and runs them.
function(ksc_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE ksc_warnings ${arg_LIBRARIES})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

ksc_add_fuzzer(source SOURCES source.cpp mutate_forms.cpp LIBRARIES ksc_types)
ksc_add_fuzzer(arguments SOURCES arguments.cpp memory_budget.cpp LIBRARIES ksc_data)
