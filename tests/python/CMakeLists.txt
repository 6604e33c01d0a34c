if(NOT KSC_BUILD_PYTHON)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
# Suites share a process where they can, since importing PyTorch takes seconds.
function(add_python_test name)
  add_test(NAME python_${name} COMMAND Python::Interpreter -m unittest ${ARGN}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_property(TEST python_${name} PROPERTY ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "CXX=${CMAKE_CXX_COMPILER}" "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
endfunction()

add_python_test(numpy test_arrays test_elementwise test_pickles test_debugging)
add_python_test(functions test_python_language test_python_numpy test_python_forms test_python_calls
                test_python_fields test_python_rule)
add_python_test(torch test_tensors test_autograd test_transforms test_examples test_records test_python_torch)
add_python_test(gpu test_gpu)
add_python_test(jax test_jax test_jax_gpu test_python_jax test_frameworks test_python_manual)
add_python_test(jobs test_python_jobs)
add_python_test(keeping test_keeping)
add_python_test(narrow test_narrow)
add_python_test(operator test_operator)
add_python_test(processes test_processes)
# It compiles dozens of small functions, and is about how they are called.
set_property(TEST python_jax PROPERTY ENVIRONMENT_MODIFICATION "CXX=string_append: -O0")

# These are here because they need the package.
function(add_random_python_test name script)
  add_test(NAME ${name} COMMAND Python::Interpreter -B "${PROJECT_SOURCE_DIR}/tests/differential/${script}.py" ${ARGN})
  set_property(TEST ${name} PROPERTY LABELS differential)
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "CXX=${CMAKE_CXX_COMPILER} -O0" "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
endfunction()

set(failures --failures "${PROJECT_BINARY_DIR}/failures" --shrink-seconds 10)
add_random_python_test(random_python_interp random_python --count 60 ${failures})
add_random_python_test(random_python_cpp random_python --backend cpp --first 60 --count 4 ${failures})
add_random_python_test(random_python_self_test python_self_test)

# It is here because this Python has mpmath.
add_test(NAME maths_sweep COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/scripts/maths/sweep.py"
         --ksc $<TARGET_FILE:ksc> --points 60 --float 32 --routes vector interp)
set_property(TEST maths_sweep PROPERTY ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER} -O0" "KSC_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
