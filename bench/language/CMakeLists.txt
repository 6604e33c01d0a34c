add_executable(bench_plain_language plain.cpp)
target_compile_options(bench_plain_language PRIVATE -O3 -march=native)
target_link_libraries(bench_plain_language PRIVATE benchmark::benchmark Eigen3::Eigen ksc_warnings)
