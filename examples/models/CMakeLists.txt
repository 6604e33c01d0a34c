# A project of its own, which needs only an installed ksc:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/fit_parabola
cmake_minimum_required(VERSION 3.20)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
project(models LANGUAGES CXX)

find_package(ksc REQUIRED)
add_compile_options(-march=native)

ksc_add_library(adam SOURCES adam.ks EXPORT update)
ksc_add_library(mlp SOURCES mlp.ks EXPORT "[value_and_grad loss]" WRT net)
ksc_add_library(kan SOURCES kan.ks EXPORT "[value_and_grad loss]" WRT net "[value_and_grad loss_with_base]" WRT net)
ksc_add_library(gpt SOURCES gpt.ks EXPORT logits "[value_and_grad loss]" WRT net)
ksc_add_library(vit SOURCES vit.ks EXPORT classify)

add_executable(fit_parabola fit_parabola.cpp)
target_link_libraries(fit_parabola PRIVATE mlp kan adam)

add_executable(train_gpt train_gpt.cpp)
target_link_libraries(train_gpt PRIVATE gpt adam)

add_executable(run_vit run_vit.cpp)
target_link_libraries(run_vit PRIVATE vit)
