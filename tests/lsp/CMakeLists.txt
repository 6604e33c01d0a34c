# The Python of the package's tests is the one that has pytest-lsp.
if(NOT KSC_BUILD_PYTHON)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME language_server COMMAND Python::Interpreter -B -m pytest --quiet
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(language_server PROPERTIES ENVIRONMENT
  "KSC=$<TARGET_FILE:ksc>;KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
