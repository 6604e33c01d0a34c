ksc_find_package(nlohmann_json 3.10 PROVIDED_BY nlohmann-json3-dev)
# Debian's CMake package of libzip fails unless its programs are installed too.
find_library(KSC_ZIP_LIBRARY zip)
ksc_require(KSC_ZIP_LIBRARY libzip libzip-dev)

ksc_add_stage(data
  SOURCES arguments.cpp floats.cpp json.cpp json_document.cpp npy.cpp npy_header.cpp npz.cpp random_values.cpp
          value_file.cpp zip.cpp
  DEPENDS support syntax types value)
target_link_libraries(ksc_data PRIVATE nlohmann_json::nlohmann_json "${KSC_ZIP_LIBRARY}")
