# ksc_add_library(<name> SOURCES <file.ks>... [EXPORT <function> [WRT <a,b>]...] [CUDA]
#                 [NAMESPACE <namespace>] [OPTIONS <option of `ksc build`>...])
#
# Adds a target that gives those who link it <name>.h, or with CUDA <name>.cuh.
function(ksc_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CUDA" "NAMESPACE" "SOURCES;EXPORT;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "ksc_add_library(${name}) takes SOURCES <file.ks>..., then any of "
      "EXPORT <function> [WRT <a,b>]..., CUDA, NAMESPACE <namespace> and OPTIONS <option>...")
  endif()

  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()

  set(options ${arg_OPTIONS})
  if(DEFINED arg_NAMESPACE)
    list(APPEND options "--namespace=${arg_NAMESPACE}")
  endif()
  set(exports)
  set(option --export)
  foreach(word IN LISTS arg_EXPORT)
    if(word STREQUAL "WRT")
      set(option --wrt)
    else()
      list(APPEND exports "${option}=${word}")
      set(option --export)
    endif()
  endforeach()
  if(option STREQUAL "--wrt")
    message(FATAL_ERROR "ksc_add_library(${name}): WRT needs names of parameters, as in `WRT a,b`")
  endif()

  # Even under VERBATIM, CMake leaves `$(...)` for the build tool to expand.
  if("${sources}" MATCHES "\\$\\(")
    message(FATAL_ERROR "ksc_add_library(${name}): CMake cannot pass on a path that holds `$(`: ${sources}")
  endif()
  # Only OPTIONS may hold generator expressions.
  string(REPLACE "$<" "$<1:$><" sources "${sources}")
  string(REPLACE "$<" "$<1:$><" exports "${exports}")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ksc/${name}")
  set(header "${folder}/${name}.h")
  if(arg_CUDA)
    set(header "${folder}/${name}.cuh")
  endif()
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND ksc::ksc build ${sources} -o "${header}" --depfile "${header}.d" ${options} ${exports}
    DEPENDS ${sources} "$<TARGET_FILE:ksc::ksc>"
    DEPFILE "${header}.d"
    COMMENT "Compiling ${name} with ksc"
    VERBATIM)

  add_library(${name} INTERFACE "${header}")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} INTERFACE ksc::runtime $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  if(arg_CUDA)
    find_package(CUDAToolkit REQUIRED)
    target_link_libraries(${name} INTERFACE CUDA::cublas)
    if(CMAKE_VERSION VERSION_LESS 3.25.2)  # These do not know that nvcc has C++20.
      target_compile_options(${name} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
    else()
      target_compile_features(${name} INTERFACE cuda_std_20)
    endif()
  endif()
endfunction()
