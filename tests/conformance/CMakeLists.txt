foreach(backend IN ITEMS interp cpp)
  foreach(folder IN ITEMS additions core errors extensions pitfalls)
    set(test conformance_${folder}_${backend})
    add_test(NAME ${test} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run.py"
      --ksc $<TARGET_FILE:ksc> --backend ${backend} --jobs 1 "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
    set_tests_properties(${test} PROPERTIES LABELS "conformance;${backend}"
      ENVIRONMENT "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
  endforeach()
endforeach()
# Nearly all of its time would go on optimising Eigen.
set_property(TEST conformance_additions_cpp APPEND PROPERTY ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER} -O0")
