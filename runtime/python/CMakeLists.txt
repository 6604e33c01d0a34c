# The Python package. In the build tree it is the folder `python`, to put on PYTHONPATH.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
ksc_require(Python_FOUND "Python's headers" python3-dev)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "ksc's Python package needs nanobind:\n  ${Python_EXECUTABLE} -m pip install nanobind")
endif()

set(package "${PROJECT_BINARY_DIR}/python/ksc")
if(SKBUILD)
  # The part of nanobind that depends on Python's version is then a package of its own, so one wheel serves them all.
  set(stable_abi BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(ksc_python NB_SUPPRESS_WARNINGS NOMINSIZE ${stable_abi}
  native/device_memory.cpp native/exchange.cpp native/interrupts.cpp native/kernel.cpp native/lender.cpp
  native/module.cpp native/threads.cpp native/xla.cpp)
set_target_properties(ksc_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}")
target_link_libraries(ksc_python PRIVATE ksc::runtime ksc_warnings ${CMAKE_DL_LIBS})
add_dependencies(ksc_python ksc)

file(MAKE_DIRECTORY "${package}")
file(CREATE_LINK "${PROJECT_BINARY_DIR}/bin" "${package}/bin" SYMBOLIC)
file(GLOB modules RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/ksc" CONFIGURE_DEPENDS ksc/*.py ksc/*.pyi ksc/*.gz ksc/py.typed
     ksc/_frontend ksc/_jax ksc/_torch)
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/ksc/${module}" "${package}/${module}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS ksc_python DESTINATION .)
endif()
