# Each benchmarks/*_benchmark.cpp is one Google Benchmark program.

set(WEFT_BENCHMARK_MARCH native CACHE STRING "The benchmarks' target, as for -march=")

find_package(benchmark REQUIRED CONFIG)

# Two benchmarks have other libraries among their contenders, and are left out without them.
find_package(TBB QUIET CONFIG)
find_path(WEFT_CONCURRENTQUEUE_INCLUDE_DIR concurrentqueue/blockingconcurrentqueue.h)
set(left_out "")
if(NOT TBB_FOUND)
    set(left_out branches_benchmark queue_benchmark)
elseif(NOT WEFT_CONCURRENTQUEUE_INCLUDE_DIR)
    set(left_out queue_benchmark)
endif()
if(left_out)
    message(STATUS "weft: for want of TBB or concurrentqueue, leaving out ${left_out}")
endif()

weft_add_programs(benchmarks *_benchmark.cpp ${left_out})
foreach(name IN LISTS benchmarks)
    target_link_libraries(${name} PRIVATE benchmark::benchmark_main)
    target_compile_options(${name} PRIVATE -O3 -march=${WEFT_BENCHMARK_MARCH})
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # In the baselines' Eigen products, GCC 12 warns about its own AVX-512 intrinsics, and about
        # remainder loops that never run.
        target_compile_options(${name} PRIVATE
            -Wno-uninitialized -Wno-maybe-uninitialized -Wno-aggressive-loop-optimizations)
    endif()
endforeach()

foreach(name IN ITEMS branches_benchmark queue_benchmark)
    if(name IN_LIST benchmarks)
        target_link_libraries(${name} PRIVATE TBB::tbb)
    endif()
endforeach()
if(queue_benchmark IN_LIST benchmarks)
    target_include_directories(queue_benchmark SYSTEM PRIVATE ${WEFT_CONCURRENTQUEUE_INCLUDE_DIR})
endif()
