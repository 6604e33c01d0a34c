# What the benchmarks otherwise get from the main project, made from the program that KSC names.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/../cmake")
include(Require)
include(Toolchain)
include(KscAddLibrary)
ksc_find_package(fmt 9 PROVIDED_BY libfmt-dev)

set(KSC "" CACHE FILEPATH "The ksc program")
add_executable(ksc::ksc IMPORTED)
set_target_properties(ksc::ksc PROPERTIES IMPORTED_LOCATION "${KSC}")

execute_process(COMMAND "${KSC}" --include-dir OUTPUT_VARIABLE runtime_headers OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
add_library(ksc::runtime INTERFACE IMPORTED)
target_include_directories(ksc::runtime INTERFACE "${runtime_headers}")
