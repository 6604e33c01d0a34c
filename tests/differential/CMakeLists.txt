function(ksc_add_differential_test script backend)
  cmake_parse_arguments(PARSE_ARGV 2 test "" NAME "")
  set(name ${script}_${backend})
  if(test_NAME)
    set(name ${test_NAME})
  endif()
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py" --ksc $<TARGET_FILE:ksc> --backend ${backend}
            ${test_UNPARSED_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES
    LABELS "differential;${backend}" ENVIRONMENT "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;KSC_VERIFY_IR=1")
endfunction()

add_test(NAME differential_self_test
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/self_test.py" $<TARGET_FILE:ksc>)

set(failures --failures "${PROJECT_BINARY_DIR}/failures" --shrink-seconds 10)
ksc_add_differential_test(every_primitive interp)
ksc_add_differential_test(random_programs interp --count 100 ${failures})
ksc_add_differential_test(every_primitive cpp --unscheduled)
ksc_add_differential_test(random_programs cpp --count 8 --batch 2 --depth 2 ${failures})
ksc_add_differential_test(random_programs cuda-sim --count 4 --batch 4 --count-passes --depth 1 --one-role ${failures})
ksc_add_differential_test(random_programs cpp NAME random_nests_cpp --family nests --count 12 --batch 6 --depth 1 --one-role --compiled-only ${failures})
ksc_add_differential_test(wrong_sizes cpp --count 4 --depth 1 --failures "${PROJECT_BINARY_DIR}/failures")
ksc_add_differential_test(random_programs cpp NAME random_aliases_cpp --family aliases --count 6 --batch 3 ${failures})
ksc_add_differential_test(random_programs interp NAME random_updates_interp --family updates --count 50 ${failures})
ksc_add_differential_test(random_programs interp NAME random_functional_interp --family functional --count 200 ${failures})
set(quick --one-role --second-order 0 --compiled-only --depth 1 ${failures})
ksc_add_differential_test(random_programs cpp NAME random_updates_cpp --family updates --count 8 --batch 4 ${quick})
ksc_add_differential_test(random_programs cuda-sim NAME random_updates_cuda-sim --family updates --first 12 --count 4 ${quick})
ksc_add_differential_test(random_programs cpp NAME random_sweeps_cpp --family sweeps --count 12 --batch 6 ${quick})
ksc_add_differential_test(random_programs cpp NAME random_functional_cpp --family functional --count 8 --batch 4 ${quick})
