# A project of its own, which needs an installed ksc and Ipopt:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/swing_up
cmake_minimum_required(VERSION 3.20)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
project(swing_up LANGUAGES CXX)

if(NOT TARGET ksc::ksc)
  find_package(ksc REQUIRED)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(Ipopt REQUIRED IMPORTED_TARGET ipopt)

ksc_add_library(cart_pole SOURCES cart_pole.ks
  EXPORT effort "[grad effort]" WRT z defects jacobian_structure jacobian_entries hessian_structure hessian_entries
  OPTIONS --float 64)

add_executable(swing_up main.cpp)
target_link_libraries(swing_up PRIVATE cart_pole PkgConfig::Ipopt)
