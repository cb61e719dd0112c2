# Each benchmarks/*_benchmark.cpp is one Google Benchmark program.

set(WEFT_BENCHMARK_MARCH native CACHE STRING "The benchmarks' target, as for -march=")

find_package(benchmark REQUIRED CONFIG)

# Some benchmarks have other libraries among their contenders, and are left out without them.
find_package(TBB QUIET CONFIG)
find_path(WEFT_CONCURRENTQUEUE_INCLUDE_DIR concurrentqueue/blockingconcurrentqueue.h)
set(left_out "")
if(NOT TBB_FOUND)
    set(left_out branches_benchmark queue_benchmark)
elseif(NOT WEFT_CONCURRENTQUEUE_INCLUDE_DIR)
    set(left_out queue_benchmark)
endif()
# Debian's package file for Ceres fails where libc++ is installed.
find_library(WEFT_CERES ceres)
find_library(WEFT_GLOG glog)
if(NOT WEFT_CERES OR NOT WEFT_GLOG)
    list(APPEND left_out reprojection_benchmark)
endif()
set(WEFT_CASADI_SOURCE "" CACHE FILEPATH "What tools/comparison/peers/casadi_source.py wrote")
if(NOT WEFT_CASADI_SOURCE)
    list(APPEND left_out quadrotor_benchmark)
endif()
if(left_out)
    message(STATUS "weft: for want of their peers, leaving out ${left_out}")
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
if(reprojection_benchmark IN_LIST benchmarks)
    target_link_libraries(reprojection_benchmark PRIVATE "${WEFT_CERES}" "${WEFT_GLOG}")
endif()
if(WEFT_CASADI_SOURCE)
    # The C++ compiler takes it too, and so both sides have the same.
    set_source_files_properties("${WEFT_CASADI_SOURCE}" PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -w)
    target_sources(quadrotor_benchmark PRIVATE "${WEFT_CASADI_SOURCE}")
endif()
