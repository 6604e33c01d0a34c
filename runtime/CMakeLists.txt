# The folder that `ksc --include-dir` prints. In the build tree it is made of links, so an edit shows at once.
set(include_dir "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${include_dir}/third_party")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include/ks" "${include_dir}/ks" SYMBOLIC)
install(DIRECTORY include/ks DESTINATION "${KSC_INSTALL_INCLUDEDIR}")

# Carries a header library, so that generated code needs no other include path. Each of its public headers gets a
# forwarder, which says why.
function(carry_headers folder pattern)
  get_filename_component(library "${folder}" NAME)
  file(CREATE_LINK "${folder}" "${include_dir}/third_party/${library}" SYMBOLIC)
  file(GLOB names LIST_DIRECTORIES false RELATIVE "${folder}" "${folder}/${pattern}")
  foreach(name IN LISTS names)
    set(header "${library}/${name}")
    configure_file(third_party/forwarder.in "${include_dir}/${header}" @ONLY)
  endforeach()
  install(DIRECTORY "${include_dir}/${library}" DESTINATION "${KSC_INSTALL_INCLUDEDIR}")
  install(DIRECTORY "${folder}/" DESTINATION "${KSC_INSTALL_INCLUDEDIR}/third_party/${library}")
endfunction()

ksc_find_package(Eigen3 NO_MODULE PROVIDED_BY libeigen3-dev)
get_target_property(eigen_dir Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
carry_headers("${eigen_dir}/Eigen" *)

find_path(KSC_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
ksc_require(KSC_DLPACK_INCLUDE_DIR "DLPack" libdlpack-dev)
carry_headers("${KSC_DLPACK_INCLUDE_DIR}/dlpack" dlpack.h)

install(FILES third_party/NOTICE TYPE DOC)
foreach(licence MPL-2.0 Apache-2.0)
  install(FILES "/usr/share/common-licenses/${licence}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences" OPTIONAL)
endforeach()
foreach(package libeigen3-dev libdlpack-dev libantlr4-runtime-dev libfmt-dev libcli11-dev nlohmann-json3-dev
                libzip4 libbz2-1.0 libssl3)
  install(FILES "/usr/share/doc/${package}/copyright" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences"
          RENAME ${package} OPTIONAL)
endforeach()

add_library(ksc_runtime INTERFACE)
add_library(ksc::runtime ALIAS ksc_runtime)
set_target_properties(ksc_runtime PROPERTIES EXPORT_NAME runtime)
target_compile_features(ksc_runtime INTERFACE cxx_std_20)
target_include_directories(ksc_runtime INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<BUILD_INTERFACE:${include_dir}>"
  "$<INSTALL_INTERFACE:${KSC_INSTALL_INCLUDEDIR}>")
