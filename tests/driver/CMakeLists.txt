ksc_add_test(driver_test SOURCES cache_test.cpp LIBRARIES ksc_driver)

set(suites usage call records gradcheck bench build compiled first_call legacy explain format saved_files
           user_text limits)
set(backends "interp,cpp")
foreach(suite IN LISTS suites)
  add_test(NAME command_line_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(command_line_${suite} PROPERTIES ENVIRONMENT
    "KSC=$<TARGET_FILE:ksc>;KSC_BACKENDS=${backends};KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
endforeach()
