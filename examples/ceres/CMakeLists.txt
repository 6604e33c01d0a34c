# A project of its own, which needs an installed ksc and Ceres Solver:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/least_squares
cmake_minimum_required(VERSION 3.20)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
project(least_squares LANGUAGES CXX)

if(NOT TARGET ksc::ksc)
  find_package(ksc REQUIRED)
endif()
find_package(Ceres 2.1 REQUIRED)

ksc_add_library(bundle_adjustment SOURCES bundle_adjustment.ks
  EXPORT reprojection "[value_and_jacobian reprojection]" WRT camera,point OPTIONS --float 64)
ksc_add_library(pose_graph SOURCES pose_graph.ks
  EXPORT edge "[value_and_jacobian edge]" WRT pa,qa,pb,qb OPTIONS --float 64)

add_library(ceres_problems STATIC problems.cpp costs.cpp)
target_include_directories(ceres_problems PUBLIC .)
target_link_libraries(ceres_problems PUBLIC Ceres::ceres ksc::runtime PRIVATE bundle_adjustment pose_graph)

add_executable(least_squares main.cpp)
target_link_libraries(least_squares PRIVATE ceres_problems)
