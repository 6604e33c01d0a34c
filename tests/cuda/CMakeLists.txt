foreach(suite simulator launches traffic determinism narrow nvcc nvrtc)
  set(python Python3::Interpreter)
  if(suite STREQUAL nvrtc AND Python_EXECUTABLE)
    set(python "${Python_EXECUTABLE}")  # It has PyTorch's wheels.
  endif()
  add_test(NAME cuda_${suite} COMMAND ${python} -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties(cuda_${suite} PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
  set_property(TEST cuda_${suite} PROPERTY ENVIRONMENT
    "KSC=$<TARGET_FILE:ksc>" "CXX=${CMAKE_CXX_COMPILER}" KSC_VERIFY_IR=1 "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/driver")
endforeach()

# A sample: `scripts/gpu-check --arch sim` runs them all.
set(sample
  core/build_from_sparse core/recursion_derivatives errors/index_out_of_range_in_one_lane
  extensions/derivatives_of_every_construct extensions/empty_and_ragged_tensors pitfalls/long_sum_does_not_drift)
list(TRANSFORM sample REPLACE ".+" "${PROJECT_SOURCE_DIR}/tests/conformance/\\0.ks")
add_test(NAME cuda_conformance COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/conformance/run.py"
  --ksc $<TARGET_FILE:ksc> --backend cuda-sim --jobs 1 ${sample} "${CMAKE_CURRENT_SOURCE_DIR}/cases")
set_tests_properties(cuda_conformance PROPERTIES LABELS "conformance;cuda"
  ENVIRONMENT "KSC_VERIFY_IR=1;KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
