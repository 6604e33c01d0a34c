set(examples "${CMAKE_CURRENT_SOURCE_DIR}/../../examples/models")

add_library(models_worker OBJECT EXCLUDE_FROM_ALL worker.cpp)
target_include_directories(models_worker PUBLIC "${examples}")
target_compile_options(models_worker PUBLIC -O3 -march=native)
target_link_libraries(models_worker PUBLIC ksc::runtime OpenMP::OpenMP_CXX ksc_warnings)

# add_header(<name> <.ks file> <argument of ksc_add_library>...)
function(add_header name source)
  ksc_add_library(${name} SOURCES "${examples}/${source}" ${ARGN} OPTIONS --optimize ${KSC_OPTIMIZE})
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

# add_model(<name> <source> <other library>...)
#
# Adds the program bench_<name>, over the header of that name.
function(add_model name source)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE models_worker ${name} ${ARGN})
  # The default build does not generate the header, so clang-tidy could not read the source.
  set_target_properties(bench_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

function(add_fitting name source predict loss)
  add_header(${name} ${source} NAMESPACE model EXPORT ${predict}=predict "[grad ${loss}]=gradient" WRT net)
  add_model(${name} fitting.cpp)
  target_compile_definitions(bench_${name} PRIVATE MODEL_HEADER="${name}.h" MAKE_MODEL=make_${name})
endfunction()

add_fitting(mlp mlp.ks predict loss)
add_fitting(kan kan.ks predict loss)
add_fitting(kan_with_base kan.ks predict_with_base loss_with_base)

add_header(adam adam.ks EXPORT update)
add_header(gpt gpt.ks EXPORT "[value_and_grad loss]" WRT net)
add_model(gpt gpt.cpp adam)

add_header(vit vit.ks EXPORT classify)
add_model(vit vit.cpp)
