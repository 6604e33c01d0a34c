set(environment
  "KSC=$<TARGET_FILE:ksc>" "CXX=${CMAKE_CXX_COMPILER}" "CMAKE=${CMAKE_COMMAND}"
  "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache" "PYTHONPATH=${PROJECT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/driver")

foreach(suite library examples)
  add_test(NAME models_${suite} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties(models_${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

ksc_add_test(models_support SOURCES support_test.cpp LIBRARIES ksc::runtime)
target_include_directories(models_support PRIVATE "${PROJECT_SOURCE_DIR}/examples/models")

# The Python of the package's tests has PyTorch.
if(KSC_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  foreach(backend cpp cuda-sim)
    add_test(NAME models_${backend} COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/test_models.py")
    # At these sizes nearly all the time is the C++ compiler's.
    set_tests_properties(models_${backend} PROPERTIES
      ENVIRONMENT "${environment};KSC_BACKEND=${backend};CXX=${CMAKE_CXX_COMPILER} -O0")
  endforeach()
  set_tests_properties(models_cuda-sim PROPERTIES LABELS cuda)
endif()
