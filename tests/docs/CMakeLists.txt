add_test(NAME docs COMMAND Python3::Interpreter -B -m unittest test_docs
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(docs PROPERTIES ENVIRONMENT
  "KSC=$<TARGET_FILE:ksc>;CXX=${CMAKE_CXX_COMPILER};KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
