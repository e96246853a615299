# Benchmarks are built with the tests, so that they keep compiling, but only people run them.
add_library(bench_timing STATIC timing.c)
target_link_libraries(bench_timing PUBLIC fusel_static m)

add_executable(bench_loops loops.c plain_loops.c)
set_source_files_properties(plain_loops.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
target_link_libraries(bench_loops PRIVATE bench_timing)
