# Each benchmarks/*_benchmark.cpp is one Google Benchmark program, tuned for this machine.

find_package(benchmark REQUIRED CONFIG)

weft_add_programs(benchmarks *_benchmark.cpp)
foreach(name IN LISTS benchmarks)
    target_link_libraries(${name} PRIVATE benchmark::benchmark_main)
    target_compile_options(${name} PRIVATE -O3 -march=native)
    # GCC 12 warns about its own AVX-512 intrinsics in the baselines' Eigen products.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endforeach()
