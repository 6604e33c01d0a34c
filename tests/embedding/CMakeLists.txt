foreach(suite c cpp cmake records)
  add_test(NAME embedding_${suite} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_property(TEST embedding_${suite} PROPERTY ENVIRONMENT
    "KSC=$<TARGET_FILE:ksc>" "CXX=${CMAKE_CXX_COMPILER}" "CMAKE=${CMAKE_COMMAND}"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/driver")
endforeach()
