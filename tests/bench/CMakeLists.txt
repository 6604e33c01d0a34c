add_test(NAME bench_driver COMMAND Python3::Interpreter -B -m unittest WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(bench_driver PROPERTIES ENVIRONMENT "KSC=$<TARGET_FILE:ksc>;PYTHONPATH=${PROJECT_SOURCE_DIR}")
