find_package(nlohmann_json REQUIRED)
add_library(gradbench_protocol STATIC EXCLUDE_FROM_ALL protocol.cpp)
target_include_directories(gradbench_protocol PUBLIC .)
target_link_libraries(gradbench_protocol PRIVATE nlohmann_json::nlohmann_json ksc_warnings)

file(GLOB libraries CONFIGURE_DEPENDS evals/lib/*.ks)

# add_eval(<name> <option of `ksc build`>...)
#
# Adds the program gradbench_<name>, from evals/<name>.ks and adapters/<name>.cpp.
function(add_eval name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/evals/${name}.ks")
  add_custom_command(OUTPUT ${name}.h
                     COMMAND ksc::ksc build "${source}" -o ${name}.h --float 64 --optimize ${KSC_OPTIMIZE} ${ARGN}
                     DEPENDS "$<TARGET_FILE:ksc::ksc>" "${source}" ${libraries} VERBATIM)
  add_executable(gradbench_${name} EXCLUDE_FROM_ALL adapters/${name}.cpp ${name}.h)
  target_include_directories(gradbench_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(gradbench_${name} PRIVATE -O3 -march=native)
  target_link_libraries(gradbench_${name} PRIVATE gradbench_protocol ksc::runtime OpenMP::OpenMP_CXX ksc_warnings)
  # The default build does not generate the header, so clang-tidy could not read the adapter.
  set_target_properties(gradbench_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_eval(ba --export objective --export sparse_jacobian)
add_eval(det --export primal --export "[grad primal]")
add_eval(gmm --export objective --export "[grad objective]" --wrt alpha,mu,q,l)
add_eval(hello --export square --export "[grad square]")
add_eval(ht --export objective --export jacobian_columns)
add_eval(kmeans --export cost --export direction)
add_eval(llsq --export primal --export "[grad primal]" --wrt x)
add_eval(lse --export primal --export "[grad primal]")
add_eval(lstm --export objective --export "[grad objective]" --wrt main_params,extra_params --checkpoint recompute)
add_eval(ode --export primal --export "[grad last_component]" --wrt x)
add_eval(particle --export best_w)
add_eval(saddle --export saddle_point)

if(KSC_BUILD_TESTS)
  add_test(NAME gradbench_evals COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/test_evals.py")
  set_tests_properties(gradbench_evals PROPERTIES ENVIRONMENT "KSC=$<TARGET_FILE:ksc>")
endif()
