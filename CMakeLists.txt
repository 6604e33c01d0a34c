cmake_minimum_required(VERSION 3.25)

# The compiler itself gains nothing from -O3, and takes longer to build with it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of Release builds")
project(ksc VERSION 0.2.0 DESCRIPTION "A differentiating compiler for the Knossos language" LANGUAGES CXX)

option(KSC_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(KSC_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KSC_BUILD_PYTHON "Build the Python package" OFF)
option(KSC_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
# A folder of its own, since it also holds Eigen.
set(KSC_INSTALL_INCLUDEDIR "${CMAKE_INSTALL_INCLUDEDIR}/ksc")
include(Require)
include(Toolchain)
include(Stages)
include(KscAddLibrary)
if(KSC_BUILD_TESTS)
  enable_testing()
  include(Tests)
endif()

ksc_find_package(fmt 9 PROVIDED_BY libfmt-dev)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Keeps fmt::format in <fmt/core.h>, which under older versions compiles much faster than <fmt/format.h>.
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()

# A stage depends only on those before it.
foreach(stage support syntax format types value data gradcheck interp target ir lower analysis transform ad opt cpu gpu
              codegen pipeline editor driver)
  add_subdirectory(compiler/${stage})
endforeach()
add_subdirectory(runtime)
if(KSC_BUILD_PYTHON)
  add_subdirectory(runtime/python)
endif()

if(KSC_BUILD_TESTS)
  file(GLOB suites RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
  list(TRANSFORM suites REPLACE "/CMakeLists.txt$" "")
  foreach(suite IN LISTS suites)
    add_subdirectory(${suite})
  endforeach()
endif()
if(KSC_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

include(Package)
