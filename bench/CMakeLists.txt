# scripts/bench configures this folder as a project of its own, around a compiler that is already built.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(ksc_bench LANGUAGES CXX)
  include(Standalone.cmake)
endif()

set(KSC_OPTIMIZE both CACHE STRING "The --optimize mode of the benchmarks")

ksc_find_package(benchmark PROVIDED_BY libbenchmark-dev)
ksc_find_package(Eigen3 NO_MODULE PROVIDED_BY libeigen3-dev)
find_package(OpenMP REQUIRED)
add_subdirectory(activations)
add_subdirectory(gradbench)
add_subdirectory(language)
add_subdirectory(loops)
add_subdirectory(models)
