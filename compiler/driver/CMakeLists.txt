ksc_find_package(CLI11 2.1 PROVIDED_BY libcli11-dev)
ksc_find_package(nlohmann_json 3.10 PROVIDED_BY nlohmann-json3-dev)
find_package(Threads REQUIRED)

ksc_add_stage(driver
  SOURCES
    command_line.cpp compilation.cpp driver.cpp report.cpp
    backend/cache.cpp backend/compiled.cpp backend/cuda_libraries.cpp backend/depfile.cpp backend/gpu.cpp
    backend/interpreted.cpp backend/nvrtc.cpp backend/progress.cpp backend/run_time_error.cpp backend/shared_library.cpp
    backend/toolchain.cpp backend/units.cpp
    binding/formulas.cpp binding/signature.cpp binding/snapshot.cpp binding/split.cpp binding/steps.cpp
    commands/bench.cpp commands/bind.cpp commands/build.cpp commands/call.cpp commands/explain.cpp
    commands/format.cpp commands/gradcheck.cpp commands/legacy.cpp commands/run.cpp
    lsp/answers.cpp lsp/channel.cpp lsp/coordinates.cpp lsp/server.cpp lsp/workspace.cpp
    system/background.cpp system/guarded_thread.cpp system/process.cpp
    timing/plot.cpp timing/profile.cpp timing/sampler.cpp
  DEPENDS support syntax format types interp ad codegen pipeline editor data gradcheck)
target_link_libraries(ksc_driver PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

set_property(SOURCE backend/compiled.cpp PROPERTY INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/runtime/include")

# Both are relative to the executable's folder.
file(RELATIVE_PATH installed_include_dir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}/ksc")
set_property(SOURCE backend/toolchain.cpp PROPERTY COMPILE_DEFINITIONS
  KSC_INSTALLED_INCLUDE_DIR="${installed_include_dir}" KSC_BUILD_TREE_INCLUDE_DIR="../include")
set_property(SOURCE command_line.cpp PROPERTY COMPILE_DEFINITIONS KSC_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 takes a long time, and gains nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
# The server's time goes to the checker, and its JSON compiles in half the time so.
set_source_files_properties(lsp/answers.cpp lsp/server.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(ksc main.cpp)
add_executable(ksc::ksc ALIAS ksc)
target_link_libraries(ksc PRIVATE ksc_driver ksc_warnings)
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
  target_sources(ksc PRIVATE static_fmt.cpp)
  target_link_options(ksc PRIVATE LINKER:--as-needed)
endif()
